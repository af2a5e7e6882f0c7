"""The worker's private Python environment: where it is, and whether it is ready."""

from __future__ import annotations

import enum
import hashlib
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsApplication

from ..about import RESOURCES, version

HOME_VARIABLE = "SETTLEMENT_LAB_HOME"
VENV_PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"


class State(enum.Enum):
    MISSING = enum.auto()
    OUTDATED = enum.auto()
    READY = enum.auto()


@dataclass(frozen=True)
class Environment:
    home: Path
    requirements: Path = RESOURCES / "requirements.txt"

    @staticmethod
    def current() -> Environment:
        profile = Path(QgsApplication.qgisSettingsDirPath())
        return Environment(Path(os.environ.get(HOME_VARIABLE) or profile / "settlement_lab"))

    @property
    def folder(self) -> Path:
        return self.home / "env"

    @property
    def python(self) -> Path:
        return self.folder / VENV_PYTHON

    @property
    def state(self) -> State:
        receipt = self._receipt()
        # An upgrade of QGIS can take away the Python that the environment was made from.
        if not (receipt and self.python.exists() and Path(receipt["base"]).exists()):
            return State.MISSING
        return State.READY if receipt["pins"] == self._pins() else State.OUTDATED

    @property
    def base(self) -> Path | None:
        """The Python that a complete environment was made from."""
        return None if self.state is State.MISSING else Path(self._receipt()["base"])

    def mark_ready(self, base: Path) -> None:
        draft = self._receipt_file.with_suffix(".part")
        draft.write_text(json.dumps({"pins": self._pins(), "base": str(base)}))
        draft.replace(self._receipt_file)

    def mark_incomplete(self) -> None:
        self._receipt_file.unlink(missing_ok=True)

    def variables(self, threads: int) -> dict[str, str]:
        limits = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
        return {
            **dict.fromkeys((*limits, "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), str(threads)),
            "OMP_WAIT_POLICY": "PASSIVE",
            "PROJ_NETWORK": "OFF",
            # numba notices a change only in a function's own file, so each version has its cache.
            "NUMBA_CACHE_DIR": str(self.home / "cache" / f"numba-{version()}"),
            "MPLCONFIGDIR": str(self.home / "cache" / "matplotlib"),
        }

    @property
    def _receipt_file(self) -> Path:
        return self.folder / "ready.json"

    def _receipt(self) -> dict[str, str]:
        return json.loads(self._receipt_file.read_text()) if self._receipt_file.exists() else {}

    def _pins(self) -> str:
        return hashlib.sha256(self.requirements.read_text(encoding="utf-8").encode()).hexdigest()
