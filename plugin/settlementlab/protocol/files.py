"""Saving a file so that a failure leaves the earlier one whole."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

from .errors import Refusal
from .text import tr


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise Refusal(
            tr("Could not write {path} ({error}).", path=path, error=error.strerror)
        ) from error
