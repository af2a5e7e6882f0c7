"""Builds the worker's environment from the pinned requirements. QGIS's Python is only read."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProcessingFeedback
from qgis.PyQt.QtCore import QLockFile

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr
from ..about import ROOT
from ..cancelling import is_cancelled
from . import interpreters, remedies
from .environment import Environment
from .process import run_process
from .proxy import proxy_variables

DOWNLOAD_MB = 320
DISK_MB = 1200
SELF_CHECK = ROOT / "plugin/settlementlab/worker/self_check.py"
# A user's own pip settings could send the libraries somewhere else, such as QGIS's Python.
_NO_REDIRECTS = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_NO_INPUT": "1"}


@dataclass(frozen=True)
class Sources:
    python: Path | None = None
    mirror: str = ""
    wheels: Path | None = None
    afresh: bool = False


class Installer:
    def __init__(
        self, environment: Environment, sources: Sources, feedback: QgsProcessingFeedback
    ) -> None:
        self._environment = environment
        self._sources = sources
        self._feedback = feedback
        self._variables = {**({} if sources.wheels else proxy_variables()), **_NO_REDIRECTS}
        self._output: list[str] = []
        self._fetched = 0

    def install(self) -> None:
        home = self._environment.home
        lock = QLockFile(str(home / "setup.lock"))
        # With no time limit, a lock is stale only once its process has gone.
        lock.setStaleLockTime(0)
        try:
            home.mkdir(parents=True, exist_ok=True)
            if not lock.tryLock(0):
                if lock.error() != QLockFile.LockError.LockFailedError:
                    raise PermissionError(home)
                raise Refusal(tr("The libraries are already being installed. Wait for that."))
            with tempfile.TemporaryDirectory(prefix="settlement-lab-setup-") as scratch:
                self._variables.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch))
                self._build()
        except OSError as error:
            raise remedies.unwritable(home, error) from error
        finally:
            lock.unlock()

    def _build(self) -> None:
        environment = self._environment
        chosen = self._sources.python
        found = interpreters.candidates(interpreters.Host.current())
        earlier = environment.base
        paths = [chosen] if chosen else [*([earlier] if earlier else []), *found]
        base = interpreters.choose(paths, lambda: is_cancelled(self._feedback))
        self._feedback.pushInfo(
            tr("Installing in {folder}, from {python}.", folder=environment.folder, python=base)
        )

        self._stage(2, tr("Making a private Python environment"))
        # Only a complete environment is updated in place: an interrupted one may hold half a file.
        environment.mark_incomplete()
        if earlier != base or self._sources.afresh:
            if environment.folder.exists():
                shutil.rmtree(environment.folder)
            self._require([base, "-I", "-m", "venv", "--without-pip", environment.folder])
            interpreters.lend_dlls(base, environment.folder)
        pip = self._find_pip(base)

        self._stage(5, tr("Downloading the libraries"))
        self._require([*pip, "install", *self._pip_options(), "-r", environment.requirements])

        self._stage(90, tr("Checking the libraries"))
        self._variables.update(environment.variables(threads=1))
        self._require([environment.python, "-I", "-X", "utf8", SELF_CHECK])
        environment.mark_ready(base)
        self._feedback.setProgress(100)

    def _find_pip(self, base: Path) -> list[str | Path]:
        """A command that runs pip on the environment. Debian's Python comes without ensurepip."""
        python = self._environment.python
        isolated = ("-I", "-X", "utf8")
        if self._run([python, *isolated, "-m", "ensurepip"]):
            return [python, *isolated, "-m", "pip"]
        borrowed: list[list[str | Path]] = [[base, *isolated, "-m", "pip", "--python", python]]
        for folder in filter(None, (self._sources.wheels, Path("/usr/share/python-wheels"))):
            borrowed += [[python, *isolated, wheel / "pip"] for wheel in folder.glob("pip-*.whl")]
        for pip in borrowed:
            if self._run([*pip, "list", "--disable-pip-version-check"]):
                return pip
        raise remedies.no_pip(base)

    def _pip_options(self) -> list[str | Path]:
        # The pins are complete, and a build from source would need a compiler.
        options: list[str | Path] = ["--no-deps", "--only-binary", ":all:", "--progress-bar", "off"]
        options += ["--disable-pip-version-check", "--no-warn-script-location", "--retries", "3"]
        options += ["--prefix", self._environment.folder]
        if self._sources.wheels:
            options += ["--no-index", "--find-links", self._sources.wheels]
        elif self._sources.mirror:
            # As a variable, so that a password in the address does not show in the process list.
            self._variables["PIP_INDEX_URL"] = self._sources.mirror
        return options

    def _stage(self, percent: float, text: str) -> None:
        self._feedback.setProgress(percent)
        self._feedback.setProgressText(text)

    def _run(self, command: Sequence[str | Path]) -> bool:
        self._output.clear()
        status = run_process(
            command,
            variables=self._variables,
            on_line=self._follow,
            is_cancelled=lambda: is_cancelled(self._feedback),
        )
        return status == 0

    def _require(self, command: Sequence[str | Path]) -> None:
        if not self._run(command):
            output = os.linesep.join(self._output)
            self._feedback.pushConsoleInfo(output[-4000:])
            raise remedies.for_output(output, offline=self._sources.wheels is not None)

    def _follow(self, line: str) -> None:
        self._output.append(line)
        if line.startswith(("Collecting ", "Processing ", "Requirement already")):
            self._fetched += 1
            pins = self._environment.requirements.read_text(encoding="utf-8").count("\n")
            self._feedback.setProgress(5 + 60 * min(self._fetched / pins, 1))
            self._feedback.pushConsoleInfo(line.split(" (from")[0])
        elif line.startswith("Installing collected"):
            self._stage(68, tr("Unpacking the libraries"))
