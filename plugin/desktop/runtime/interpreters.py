"""Finding a Python to build the worker's environment from.

On Windows and macOS `sys.executable` is QGIS itself, so its Python is found by layout.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr
from .environment import VENV_PYTHON
from .process import run_process

SUPPORTED = ((3, 11), (3, 12), (3, 13))


@dataclass(frozen=True)
class Host:
    platform: str
    prefix: Path
    """Of the Python inside QGIS."""
    executable: Path
    version: tuple[int, int]
    search_path: tuple[Path, ...] = ()
    """Folders in which another Python may be installed."""

    @staticmethod
    def current() -> Host:
        folders = [Path(folder) for folder in os.get_exec_path()]
        # QGIS's launchers replace PATH, so the installers' usual places are added.
        for major, minor in SUPPORTED:
            folders += [
                Path(os.environ.get("LOCALAPPDATA", "/"), f"Programs/Python/Python{major}{minor}"),
                Path(os.environ.get("PROGRAMFILES", "/"), f"Python{major}{minor}"),
                Path(f"/Library/Frameworks/Python.framework/Versions/{major}.{minor}/bin"),
            ]
        folders += [Path("/opt/homebrew/bin"), Path("/usr/local/bin")]
        version = sys.version_info[:2]
        return Host(sys.platform, Path(sys.prefix), Path(sys.executable), version, tuple(folders))


def candidates(host: Host) -> list[Path]:
    """The interpreters that exist, QGIS's own first."""
    if host.platform == "win32":
        # apps/Python312 in OSGeo4W and the installer, and the environment's root in conda.
        # OSGeo4W's bin/python.exe is passed over: it does not start without PYTHONHOME.
        paths = [folder / "python.exe" for folder in (host.prefix, *host.search_path)]
        paths = [path for path in paths if "WindowsApps" not in path.parts]
    else:
        own = ["python{}.{}".format(*host.version), "python3", "python"]
        folders = [host.prefix / "bin"]
        if host.platform == "darwin":
            # Contents/MacOS/bin in the bundles up to 3.40, and Contents/MacOS in later ones.
            folders += [host.executable.parent / "bin", host.executable.parent]
        paths = [folder / name for folder in folders for name in own]
        others = ["python{}.{}".format(*version) for version in reversed(SUPPORTED)]
        paths += [folder / name for folder in host.search_path for name in others]
    return list(dict.fromkeys(path for path in paths if path.is_file()))


def choose(paths: Iterable[Path], is_cancelled: Callable[[], bool]) -> Path:
    """The first interpreter that works and has a version that the pins support."""
    tried = []
    for path in paths:
        version = _version(path, is_cancelled)
        if version in SUPPORTED:
            return path
        tried.append(f"{path} ({'.'.join(map(str, version)) or tr('not usable')})")
    raise Refusal(
        tr(
            "The libraries need Python 3.11, 3.12 or 3.13, and none was found. Install Python "
            "3.12 from python.org (on Windows it needs no administrator rights), then run "
            "“Install libraries” again, choosing it as the Python interpreter. Tried: {tried}",
            tried="; ".join(tried) or "–",
        )
    )


def lend_dlls(base: Path, environment: Path) -> None:
    """OSGeo4W's Python finds OpenSSL and the like through a start-up file that a venv skips."""
    root = os.environ.get("OSGEO4W_ROOT")
    if root and Path(root).resolve() in base.resolve().parents:
        packages = environment / "Lib" / "site-packages"
        packages.mkdir(parents=True, exist_ok=True)
        line = f"import os; os.add_dll_directory({str(Path(root, 'bin'))!a})\n"
        (packages / "osgeo4w.pth").write_text(line, encoding="ascii")


def _version(path: Path, is_cancelled: Callable[[], bool]) -> tuple[int, ...]:
    """Asked of a trial environment: some macOS bundles' Python starts, but its venvs do not."""
    lines: list[str] = []
    with tempfile.TemporaryDirectory() as trial:
        try:
            commands: tuple[list[str | Path], ...] = (
                [path, "-I", "-m", "venv", "--without-pip", trial],
                [Path(trial, VENV_PYTHON), "-I", "-c", "import sys; print(*sys.version_info[:2])"],
            )
            for command in commands:
                run_process(command, on_line=lines.append, is_cancelled=is_cancelled)
            return tuple(int(part) for part in lines[-1].split())
        except (OSError, IndexError, ValueError):
            return ()
