"""Runs the task that a job names, and turns its failures into messages."""

import gettext
import importlib
import io
from collections.abc import Callable
from pathlib import Path

from joblib import parallel_config

from .. import wire
from ..analysis.progress import Progress
from ..errors import Refusal
from ..reports.document import Caution
from ..text import CATALOGUES, tr, use_catalogue
from .job import Job
from .reply import build_reply

_TASK_SHARE = 0.92


def run_job(folder: Path, send: Callable[[str, float | str], None]) -> None:
    message = wire.decode(wire.read(folder / wire.JOB_FILE))
    catalogue = CATALOGUES / f"{message['locale']}.mo"
    if catalogue.exists():
        use_catalogue(gettext.GNUTranslations(io.BytesIO(catalogue.read_bytes())).gettext)
    log: list[str | Caution] = []

    def record(kind: str, value: float | str) -> None:
        if kind in ("log", "warning"):
            log.append(str(value) if kind == "log" else Caution(str(value)))
        send(kind, value)

    job = Job(message, Progress(record, end=_TASK_SHARE))
    try:
        task = importlib.import_module(f"..tasks.{job.algorithm}", __package__)
        with parallel_config(backend="threading", n_jobs=message["threads"]):
            result = task.run(job)
            job.progress.reach(1)
            reply = build_reply(job, result, log)
        wire.write(folder / wire.REPLY_FILE, wire.encode(reply))
    except Refusal as refusal:
        send("refusal", str(refusal))
    except MemoryError:
        send("refusal", tr("The computer ran out of memory. Use fewer features or fields."))
