"""This checkout, and release 0.1.0 from git's history, as things to time."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from harness import Timed

from support import ROOT

COMMIT = "6fa77bf"
_CACHES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("SETTLEMENT_LAB_CACHE", _CACHES / "settlement-lab"))


@dataclass(frozen=True)
class Session:
    process: psutil.Popen

    def run(self, algorithm, **parameters):
        print(json.dumps([algorithm, parameters], default=str), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise RuntimeError(f"{algorithm} failed")
        return Timed(*json.loads(answer))


@dataclass(frozen=True)
class Checkout:
    root: Path
    home: Path | None = None
    """Of its libraries, if not the usual one."""

    @contextmanager
    def session(self):
        """A running QGIS."""
        script = Path(__file__).with_name("running_qgis.py")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = self._in_qgis("python", script, self.root)
        with psutil.Popen(command, env=self._variables(), **pipes) as process:
            yield Session(process)

    def command(self, algorithm, **parameters):
        """A whole `qgis_process` run, from start to exit."""
        command = self._in_qgis("qgis_process", "run", f"settlementlab:{algorithm}", "-")
        inputs = json.dumps({"inputs": parameters}, default=str).encode()
        variables, start = self._variables(), time.perf_counter()
        answer = subprocess.check_output(command, input=inputs, env=variables)
        return Timed(json.loads(answer)["results"], time.perf_counter() - start)

    def _in_qgis(self, *command):
        return [self.root / "scripts" / "env", "qgis", *command]

    def _variables(self):
        if not self.root.exists():
            archive = subprocess.check_output(["git", "-C", ROOT, "archive", COMMIT])
            self.root.mkdir(parents=True)
            subprocess.run(["tar", "-x", "-C", self.root], input=archive, check=True)
        return {**os.environ, **({"SETTLEMENT_LAB_HOME": str(self.home)} if self.home else {})}


CURRENT = Checkout(ROOT)
RELEASE = Checkout(CACHE / COMMIT / "source", CACHE / COMMIT / "worker")
