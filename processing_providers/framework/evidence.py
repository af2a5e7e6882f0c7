"""The outputs of the evidence test, for the algorithms that share it."""

from __future__ import annotations

from ...plugin.settlementlab.protocol.text import tr
from .outputs import Destination, TableOutput, TextValue, Value


def outputs() -> list[Destination | Value]:
    return [
        TableOutput(
            "EVIDENCE",
            tr("Evidence"),
            tr(
                "Each predictor's verdict: supported, cannot be told apart from a regional "
                "pattern, or no sign of an association."
            ),
        ),
        TextValue("SUPPORTED", tr("Supported predictors, joined by semicolons")),
    ]
