"""What a layer's run records say about its fields."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsFields, QgsMapLayer, QgsVectorLayer

from ...settlementlab.protocol.record import RunRecord, inherited_field, likely_township
from ..layers.reader import as_text, is_null
from ..layers.records import records_of

Values = Mapping[str, Any]
"""A village's numbers and texts by field, with None for NULL."""

_PREPARING = ("importsurvey", "cleanoutliers", "deriveindicators", "screenpredictors")
_NOT_PREDICTORS = ("base", "location", "intercept")


@dataclass(frozen=True)
class Runs:
    records: Sequence[RunRecord]
    """The latest run of each algorithm, the latest first."""
    titles: Mapping[str, str]
    """Every field of the layer."""
    name: str
    key: str
    group: str
    namesakes: Mapping[str, Mapping[str, str]]

    @staticmethod
    def of(layer: QgsMapLayer | None) -> Runs | None:
        """None for a layer that holds no results about villages."""
        if not isinstance(layer, QgsVectorLayer) or not layer.isValid():
            return None
        return Runs.of_records(records_of(layer), layer.fields())

    @staticmethod
    def of_records(stored: Sequence[RunRecord], fields: QgsFields) -> Runs | None:
        records = [record for record in stored if "name_field" in record.settings]
        if not records:
            return None
        latest: dict[str, RunRecord] = {}
        for record in reversed(records):
            latest.setdefault(record.algorithm, record)
        recorded = {name: title for record in records for name, title in record.titles.items()}
        titles = {f.name(): f.alias() or recorded.get(f.name(), f.name()) for f in fields}
        name, key, group = (
            inherited_field(records, r) for r in ("name_field", "key_field", "group")
        )
        group = group or likely_township(titles)
        return Runs(list(latest.values()), titles, name, key, group, records[-1].namesakes)

    def township(self, name: str, group: str, key: str) -> str:
        """From a village's own fields. The run has told townships of one name apart."""
        return self.namesakes.get(group, {}).get(key or name, group)

    @property
    def analyses(self) -> list[RunRecord]:
        """Without the steps that only prepared the data, unless there is nothing else."""
        return [r for r in self.records if r.algorithm not in _PREPARING] or [self.records[0]]

    def having(self, *roles: str) -> RunRecord | None:
        return next((r for r in self.records if any(role in r.results for role in roles)), None)

    def predictors(self, record: RunRecord) -> dict[str, str]:
        """What the run learned from, zoned by or scored: each name then, and its field now."""
        lists = (record.settings.get(key) or () for key in ("predictors", "fields", "negative"))
        names = [name for listed in lists for name in listed]
        if not names:
            # A saved model's predictors show only in its results.
            parts = (role.partition("_") for role in record.results)
            names = [
                n for kind, _, n in parts if kind in ("shap", "b") and n not in _NOT_PREDICTORS
            ]
        fields = {name: record.inputs.get(name, name) for name in names}
        return {name: field for name, field in fields.items() if field in self.titles}

    @property
    def indicators(self) -> list[str]:
        """The fields to compare with other villages. Contributions are among the reasons."""
        contributions = {
            field
            for r in self.records
            for role, field in r.results.items()
            if role.startswith("shap_")
        }
        fields = (field for record in self.analyses for field in self.predictors(record).values())
        return [field for field in dict.fromkeys(fields) if field not in contributions]

    @property
    def compared(self) -> list[str]:
        """The indicators, and each model's outcome and predictions."""
        outcomes = (
            field
            for record in self.analyses
            for field in (
                record.input("target"),
                *map(record.results.get, ("predicted", "predicted_cv")),
            )
        )
        return list(dict.fromkeys(filter(None, [*self.indicators, *outcomes])))

    @property
    def needed(self) -> list[str]:
        """The fields that a card needs of the other villages."""
        return list(dict.fromkeys(filter(None, [self.name, self.group, self.key, *self.compared])))

    @property
    def categorical(self) -> set[str]:
        named = ((r, r.settings.get("categorical") or ()) for r in self.records)
        return {record.inputs.get(name, name) for record, names in named for name in names}

    def legend_entry(self, field: str, value: Any) -> tuple[str, str]:
        """A value's words and colour on the map of this field. Amounts have no colour."""
        for style in (style for record in self.records for style in record.styles):
            for entry in style["classes"] if style["field"] == field else ():
                if entry["value"] == value:
                    return entry["label"], entry["colour"]
        return shown(value), ""


def result(record: RunRecord, role: str, values: Values) -> Any:
    return values.get(record.results.get(role, ""))


def is_supported(record: RunRecord, predictor: str) -> bool:
    """Whether the run's test of evidence let the predictor be named."""
    if "SUPPORTED" not in record.scores or record.settings.get("inference") == "classical":
        return True
    supported = record.scores["SUPPORTED"].split(";")
    return predictor in supported or record.inputs.get(predictor) in supported


def model_path(record: RunRecord, layer: QgsVectorLayer) -> Path | None:
    """Where it was saved, or else beside the layer: a folder of results gets moved."""
    if not record.model:
        return None
    saved, folder = Path(record.model), Path(layer.source().partition("|")[0]).parent
    beside = folder / re.split(r"[\\/]", record.model)[-1]
    return next((path for path in (saved, beside) if path.is_file()), None)


def values_of(feature: QgsFeature) -> dict[str, Any]:
    return dict(zip(feature.fields().names(), map(plain, feature.attributes())))


def plain(cell: Any) -> Any:
    if is_null(cell) or cell == "" or cell != cell:
        return None
    return cell if isinstance(cell, (int, float)) else as_text(cell)


def shown(value: Any) -> str:
    """Three digits of a number, and all of its whole part."""
    if value is None or isinstance(value, str):
        return "–" if value is None else value
    if not math.isfinite(value):
        return "–"
    decimals = max(2 - math.floor(math.log10(abs(value))), 0) if value else 0
    text = f"{value:,.{min(decimals, 8)}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def signed(value: float) -> str:
    return "+" * (value > 0) + shown(value)


def code_text(value: Any) -> str:
    """A name or code, with all its digits."""
    return (
        "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()
    )
