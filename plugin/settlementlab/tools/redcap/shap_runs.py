"""The runs that wrote a layer's SHAP fields: from the run record, or else by their names."""

from dataclasses import dataclass

from ...data import result_names
from ...data.table import Table
from ...protocol.record import RunRecord


@dataclass(frozen=True)
class Contribution:
    predictor: str
    """Its field, which the layer may have lost."""
    supported: bool | None
    """By the evidence test. None where the layer does not say."""
    categorical: bool = False


@dataclass(frozen=True)
class ShapRun:
    contributions: dict[str, Contribution]
    """By SHAP field."""
    outcome: list[str]
    """Fields that add up to the outcome: itself, or the prediction and the residual."""


def shap_runs(table: Table) -> list[ShapRun]:
    recorded = [_recorded(record) for record in table.records if record.by_predictor("shap")]
    known = {
        field
        for record in table.records
        if record.by_predictor("shap")
        for field in record.results.values()
    }
    others = [field for field in table.aliases if field not in known]
    return [*recorded, *(_by_names(run, table) for run in result_names.shap_runs(others))]


def _recorded(record: RunRecord) -> ShapRun:
    passed = record.scores.get("SUPPORTED")
    classical = record.settings.get("inference") == "classical"

    def contribution(name: str) -> Contribution:
        field = record.inputs.get(name, name)
        listed = any(f";{spelling};" in f";{passed};" for spelling in (name, field))
        categorical = name in record.settings.get("categorical", ())
        return Contribution(field, None if passed is None else listed or classical, categorical)

    target = record.input("target")
    return ShapRun(
        {field: contribution(name) for name, field in record.by_predictor("shap").items()},
        [target] if target else _both(*map(record.results.get, ("predicted", "residual"))),
    )


def _by_names(run: result_names.EarlierRun, table: Table) -> ShapRun:
    def contribution(name: str) -> Contribution:
        # Only a supported predictor is firm anywhere.
        firm = run.field(f"firm_{name}")
        return Contribution(name, bool((table.numbers(firm) > 0).any()) if firm else None)

    return ShapRun(
        {field: contribution(name) for field, name in run.shap_fields().items()},
        _both(run.field("predicted"), run.field("residual")),
    )


def _both(first: str | None, second: str | None) -> list[str]:
    return [first, second] if first and second else []
