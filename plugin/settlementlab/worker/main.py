"""The worker process: `python -I main.py FOLDER` runs the job in that folder.

Standard output carries one JSON message a line. The worker ends when standard input closes.
"""

import importlib.util
import json
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

PACKAGE = "settlementlab"


def open_channel() -> Callable[[str, float | str], None]:
    """Keep standard output for messages; whatever libraries print goes to standard error."""
    channel = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    lock = threading.Lock()

    def send(kind: str, value: float | str) -> None:
        with lock:
            channel.write(json.dumps([kind, value if isinstance(value, str) else float(value)]))
            channel.write("\n")
            channel.flush()

    return send


def end_with_parent(folder: Path) -> None:
    # On Windows a pending read on descriptor 0 blocks the loading of DLLs, so read from a copy.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        shutil.rmtree(folder, ignore_errors=True)
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def register_package() -> None:
    """The engine alone: its parent folder on the path would expose QGIS's side too."""
    spec = importlib.util.spec_from_file_location(
        PACKAGE, Path(__file__).parents[1] / "__init__.py"
    )
    if spec and spec.loader:
        sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[PACKAGE])


def main() -> None:
    folder = Path(sys.argv[1])
    send = open_channel()
    end_with_parent(folder)
    register_package()
    try:
        importlib.import_module(f"{PACKAGE}.worker.dispatch").run_job(folder, send)
    except BrokenPipeError:
        shutil.rmtree(folder, ignore_errors=True)
    # Unloading the libraries takes a noticeable time, and gains nothing.
    os._exit(0)


if __name__ == "__main__":
    main()
