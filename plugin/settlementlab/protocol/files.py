"""Saving a file so that a failure leaves the earlier one whole."""

from __future__ import annotations

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from .errors import Refusal
from .text import tr


def replace_file(path: Path, content: bytes) -> None:
    # Through a link, which stays one.
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise Refusal(
            tr("Could not write {path} ({error}).", path=path, error=error.strerror)
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
