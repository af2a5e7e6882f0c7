"""Runs the task that a job names, and turns its failures into messages."""

import importlib
from collections.abc import Callable
from pathlib import Path

from joblib import parallel_config

from ..data.job import Job
from ..protocol import wire
from ..protocol.errors import Refusal
from ..protocol.text import tr, use_language
from ..report.document import Caution
from ..stats.progress import Progress
from .reply import build_reply

_TASK_SHARE = 0.92


def run_job(folder: Path, send: Callable[[str, float | str], None]) -> None:
    message = wire.decode(wire.read(folder / wire.JOB_FILE))
    use_language(message["locale"])
    log: list[str | Caution] = []

    def record(kind: str, value: float | str) -> None:
        if kind in ("log", "warning"):
            log.append(str(value) if kind == "log" else Caution(str(value)))
        send(kind, value)

    job = Job(message, Progress(record, end=_TASK_SHARE))
    try:
        task = importlib.import_module(f"..tools.{job.algorithm}.run", __package__)
        with parallel_config(backend="threading", n_jobs=message["threads"]):
            result = task.run(job)
            job.progress.reach(1)
            reply = build_reply(job, result, log)
        wire.write(folder / wire.REPLY_FILE, wire.encode(reply))
    except Refusal as refusal:
        send("refusal", str(refusal))
    except MemoryError:
        send("refusal", tr("The computer ran out of memory. Use fewer features or fields."))
