"""The outputs that mean the same in every algorithm."""

from __future__ import annotations

from ...plugin.settlementlab.protocol.text import tr
from ...plugin.settlementlab.tools.common import MODEL_FILES
from .outputs import FileOutput


def report() -> FileOutput:
    help = tr("One HTML file that opens offline: the finding, charts, checks and settings.")
    return FileOutput("REPORT", tr("Report"), help, True, tr("HTML files") + " (*.html)")


def model() -> FileOutput:
    kind, patterns = MODEL_FILES
    help = tr("The fitted model, for “Apply saved model”. It can hold data from this layer.")
    return FileOutput("MODEL", tr("Saved model"), help, False, f"{tr(kind)} ({patterns})")
