"""The parameters and outputs that mean the same in every algorithm."""

from __future__ import annotations

from ...plugin.settlementlab.protocol.text import tr
from .outputs import FileOutput
from .parameters import Integer, Text
from .sources import FieldName, FieldNames, Shapes, Source

DEFAULT_SEED = 42


def villages(*, all_fields: bool = False) -> Source:
    help = tr("Points or polygons, in any CRS. Distances are measured in metres on the ground.")
    return Source("INPUT", tr("Villages"), help, all_fields=all_fields)


def villages_or_table(*, all_fields: bool = False) -> Source:
    help = tr("A layer or a plain table, with one row for each village.")
    return Source("INPUT", tr("Villages"), help, Shapes.ANY, all_fields=all_fields)


def target() -> FieldName:
    return FieldName("TARGET", tr("Outcome"), tr("The number to explain, such as a vacancy rate."))


def predictors() -> FieldNames:
    help = tr("The fields that may go with the outcome. Numbers stored as text are fine.")
    return FieldNames("PREDICTORS", tr("Predictors"), help)


def categorical() -> FieldNames:
    help = tr(
        "Predictors whose numbers are codes with no order, such as a landform type. A field that "
        "holds only words is treated so without being named here."
    )
    label = tr("Predictors that are categories")
    return FieldNames("CATEGORICAL", label, help, optional=True, advanced=True)


def group(help: str, *, optional: bool = True) -> FieldName:
    return FieldName("GROUP", tr("Township or county"), help, optional)


def seed() -> Integer:
    help = tr("The same seed gives the same result.")
    return Integer("SEED", tr("Random seed"), help, DEFAULT_SEED, 0, 1_000_000_000, advanced=True)


def prefix() -> Text:
    help = tr("Goes before the name of each result field, to tell several runs apart.")
    return Text("PREFIX", tr("Prefix for result fields"), help, advanced=True)


def report() -> FileOutput:
    help = tr("One HTML file that opens offline: the finding, charts, checks and settings.")
    return FileOutput("REPORT", tr("Report"), help, True, tr("HTML files") + " (*.html)")


def model_filter() -> str:
    return tr("Settlement Lab models") + " (*.slmodel)"


def model() -> FileOutput:
    help = tr("The fitted model, for “Apply saved model”. It can hold data from this layer.")
    return FileOutput("MODEL", tr("Saved model"), help, False, model_filter())
