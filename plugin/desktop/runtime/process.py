"""A child process that reports line by line and can be cancelled at once."""

from __future__ import annotations

import contextlib
import os
import queue
import signal
import subprocess  # nosec B404
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr

# These would make the child load QGIS's libraries and data in place of its own.
_FOREIGN_VARIABLES = ("PYTHON", "GDAL_", "PROJ_", "QT_", "MPLBACKEND", "__PYVENV")


class Cancelled(Refusal):
    def __init__(self) -> None:
        super().__init__(tr("Cancelled. Nothing was written."))


def clean_environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.upper().startswith(_FOREIGN_VARIABLES)}


def run_process(
    command: Sequence[str | Path],
    *,
    variables: Mapping[str, str] | None = None,
    on_line: Callable[[str], None],
    is_cancelled: Callable[[], bool],
    errors: IO[bytes] | None = None,
) -> int:
    """The exit status. Standard error goes to `errors`, or else to `on_line` with the output."""
    process = subprocess.Popen(  # nosec B603
        [str(part) for part in command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors or subprocess.STDOUT,
        env={**clean_environment(), **(variables or {})},
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def forward() -> None:
        for line in process.stdout or ():
            lines.put(line.rstrip())
        lines.put(None)

    reader = threading.Thread(target=forward, daemon=True)
    reader.start()
    with process:
        try:
            while not is_cancelled():
                try:
                    line = lines.get(timeout=0.05)
                except queue.Empty:
                    if process.poll() is not None:
                        # A child of the dead process may still hold the pipe open.
                        _kill(process)
                    continue
                if line is None:
                    return process.wait()
                on_line(line)
            raise Cancelled
        finally:
            _kill(process)
            reader.join()


def _kill(process: subprocess.Popen[str]) -> None:
    """End the process and its children."""
    if sys.platform == "win32":
        # A venv's python.exe keeps its children in a job object, which ends with it.
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
