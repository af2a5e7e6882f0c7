"""Files are written aside, in a hidden folder next to their place, then put in place together."""

from __future__ import annotations

import errno
import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from qgis.PyQt.QtCore import QLockFile

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr
from . import databases

PREFIX = ".settlement-lab-"
# What describes an earlier file, and would be wrong for the new one.
_SIDECARS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"),
    ".dbf": (".shp", ".shx", ".prj", ".cpg"),
    ".csv": (".csvt",),
    ".gml": (".gfs",),
}
_APPENDED = (".aux.xml", ".ovr", "-wal", "-shm", "-journal")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns what the system, SQLite and GDAL raise into a refusal."""
    try:
        yield
    except (OSError, sqlite3.Error, RuntimeError) as error:
        raise Refusal(
            tr(
                "Could not write {path} ({error}). Earlier files are as they were. Check the free "
                "disk space, and close the file if another program has it open.",
                path=path,
                error=getattr(error, "strerror", None) or error,
            )
        ) from error


@dataclass(frozen=True)
class _Database:
    """One that exists. Swapping its file would cut off the layers that have it open."""

    connection: sqlite3.Connection
    version: int
    """SQLite changes this when someone else writes."""


class Drafts(ExitStack):
    """Leaving the `with` block removes whatever was not put in place."""

    def __init__(self) -> None:
        super().__init__()
        self._desks: dict[Path, Path] = {}
        self._databases: dict[Path, _Database] = {}

    def of(self, path: Path) -> Path:
        """Where to write what is meant for `path`."""
        path = path.resolve()
        home = next(folder for folder in path.parents if folder.is_dir())
        if home not in self._desks:
            self._desks[home] = self._open_desk(home)
        draft = self._desks[home] / "new" / path.relative_to(home)
        draft.parent.mkdir(parents=True, exist_ok=True)
        return draft

    def of_database(self, path: Path, keep_tables: bool) -> Path:
        """As `of`. With `keep_tables`, the draft starts as a copy of the file."""
        path, draft = path.resolve(), self.of(path)
        if path not in self._databases and databases.is_database(path):
            connection = self.enter_context(closing(databases.connect(path)))
            self._databases[path] = _Database(connection, _version(connection))
            if keep_tables:
                with closing(databases.connect(draft)) as copy:
                    databases.copy(connection, copy)
                    copy.execute("PRAGMA journal_mode=DELETE")
        return draft

    def put_in_place(self) -> None:
        swaps = []
        for home, desk in self._desks.items():
            drafts = sorted((desk / "new").iterdir())
            swaps += [
                (home / draft.name, desk)
                for draft in drafts
                if home / draft.name not in self._databases
            ]
            with writing(home):
                _flush(desk / "new")
        self._check_databases()
        with ExitStack() as undo:
            _swap(swaps, undo)
            for path, database in self._databases.items():
                with writing(path), closing(databases.connect(self.of(path))) as draft:
                    databases.copy(draft, database.connection)
            undo.pop_all()

    def _check_databases(self) -> None:
        """A database cannot be taken back, so each must be sure to go in before any does."""
        # SQLite keeps the old content in a journal, or the new in a log, until it commits.
        needed = sum(2 * self.of(path).stat().st_size for path in self._databases)
        for path, database in self._databases.items():
            with writing(path):
                if shutil.disk_usage(path.parent).free < needed + path.stat().st_size:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                database.connection.execute("BEGIN EXCLUSIVE")
                database.connection.execute("ROLLBACK")
                if _version(database.connection) != database.version:
                    raise OSError(tr("it was changed meanwhile"))

    def _open_desk(self, home: Path) -> Path:
        clear_abandoned(home)
        desk = home / f"{PREFIX}{uuid.uuid4().hex[:8]}"
        self.callback(shutil.rmtree, desk, ignore_errors=True)
        (desk / "old").mkdir(parents=True)
        lock = QLockFile(str(desk / "lock"))
        if not lock.tryLock(0):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.callback(lock.unlock)
        return desk


def clear_abandoned(home: Path) -> None:
    """Removes the drafts of a run that was killed, and mends a shapefile that it was swapping."""
    for path in home.glob(f"{PREFIX}*/lock"):
        lock = QLockFile(str(path))
        # Stale only if its process has ended, however old it is.
        lock.setStaleLockTime(0)
        if not lock.tryLock(0):
            continue
        earlier = list((path.parent / "old").iterdir())
        torn = {f.stem for f in earlier if f.suffix == ".shp" and not (home / f.name).exists()}
        for file in earlier:
            if file.stem in torn:
                file.replace(home / file.name)
        lock.unlock()
        shutil.rmtree(path.parent, ignore_errors=True)


def _swap(swaps: list[tuple[Path, Path]], undo: ExitStack) -> None:
    # A shapefile is several files. Without its .shp, a mixture of old and new cannot be opened.
    swaps = sorted(swaps, key=lambda swap: swap[0].suffix == ".shp")
    new = {path for path, _ in swaps}
    for path, desk in reversed(swaps):
        with writing(path):
            if path.is_dir() and path.suffix.lower() != ".gdb":
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
            if path.is_file():
                shutil.copymode(path, desk / "new" / path.name)
            _set_aside(path, desk, undo, stays=path.suffix != ".shp")
            stale = [path.with_suffix(end) for end in _SIDECARS.get(path.suffix.lower(), ())]
            for sidecar in {*stale, *(Path(f"{path}{end}") for end in _APPENDED)} - new:
                _set_aside(sidecar, desk, undo, stays=False)
    for path, desk in swaps:
        with writing(path):
            draft, is_first = desk / "new" / path.name, not path.exists()
            draft.replace(path)
            if is_first:
                undo.callback(path.replace, draft)


def _set_aside(path: Path, desk: Path, undo: ExitStack, stays: bool) -> None:
    """One that `stays` is in its place until the very moment that the new one takes it."""
    if not path.exists():
        return
    earlier = desk / "old" / path.name
    if stays:
        # On Windows this fails while another program holds the file.
        path.rename(path)
        # Memory sticks have no links.
        with suppress(OSError):
            os.link(path, earlier)
    if not earlier.exists():
        path.replace(earlier)
    undo.callback(earlier.replace, path)


def _flush(folder: Path) -> None:
    """A network drive tells only now that it is full."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("ab") as file:
                os.fsync(file.fileno())


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA data_version").fetchone()[0])
