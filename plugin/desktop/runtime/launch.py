"""One job, run in a worker process of its own."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsMessageLog, QgsProcessingFeedback

from ...settlementlab.protocol import wire
from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.messages import JobMessage
from ...settlementlab.protocol.text import tr
from ..about import ROOT
from ..cancelling import is_cancelled
from .environment import Environment, State
from .process import run_process

WORKER = ROOT / "plugin/settlementlab/worker/main.py"
SCRATCH_PREFIX = "settlement-lab-job-"
_START, _END = 5, 95


def require_libraries() -> Environment:
    environment = Environment.current()
    if environment.state is not State.READY:
        raise Refusal(
            tr(
                "Settlement Lab's libraries are missing or out of date. Run “Install libraries” "
                "in the toolbox, or: qgis_process run settlementlab:setup"
            )
        )
    return environment


def run_in_worker(
    environment: Environment, job: JobMessage, feedback: QgsProcessingFeedback
) -> dict[str, Any]:
    refusals: list[str] = []
    reached = _START

    def receive(line: str) -> None:
        nonlocal reached
        kind, value = json.loads(line)
        if kind == "progress":
            reached = max(reached, _START + (_END - _START) * value)
            feedback.setProgress(reached)
        else:
            {
                "stage": feedback.setProgressText,
                "log": feedback.pushInfo,
                "warning": feedback.pushWarning,
                "refusal": refusals.append,
            }[kind](value)

    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX) as scratch:
        folder = Path(scratch)
        wire.write(folder / wire.JOB_FILE, wire.encode(job))
        feedback.setProgress(_START)
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)
        with tempfile.TemporaryFile() as errors:
            status = run_process(
                [environment.python, "-I", "-X", "utf8", WORKER, folder],
                variables={**environment.variables(job["threads"]), **temporary},
                on_line=receive,
                is_cancelled=lambda: is_cancelled(feedback),
                errors=errors,
            )
            if refusals:
                raise Refusal(refusals[0])
            if status != 0:
                errors.seek(0)
                raise _failure(status, errors.read().decode(errors="replace"), feedback)
        return dict(wire.decode(wire.read(folder / wire.REPLY_FILE)))


def _failure(status: int, output: str, feedback: QgsProcessingFeedback) -> Refusal:
    QgsMessageLog.logMessage(output, "Settlement Lab", Qgis.MessageLevel.Critical)
    feedback.pushDebugInfo(output[-4000:])
    if status == 1 and "Traceback" in output:
        return Refusal(
            tr(
                "The analysis failed unexpectedly ({error}). Nothing was written. Please report "
                "this, with the log.",
                error=output.strip().splitlines()[-1],
            )
        )
    return Refusal(
        tr(
            "The analysis was stopped (status {status}), perhaps for lack of memory. Nothing was "
            "written. Close other programs, or use fewer features or fields.",
            status=status,
        )
    )
