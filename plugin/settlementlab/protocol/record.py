"""The record of each run that made a layer's results. It is stored with the layer."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

FORMAT = 1
KEY = "settlementlab/runs"
"""Where a layer's custom properties, or a DataFrame's `attrs`, hold the records."""
_TOWNSHIP = re.compile(
    r"township|town_?name|(所[属在])?乡镇(名称?|街道)?|xz(q?xz)?mc", re.IGNORECASE
)


@dataclass(frozen=True)
class RunRecord:
    algorithm: str
    settings: dict[str, Any]
    """By keyword. Fields and layers go by the names that they had in the run."""
    results: dict[str, str]
    """Each result's documented name, such as `predicted` or `shap_slope`, and its field."""
    inputs: dict[str, str]
    """Each field that the settings name, and its field now: a shapefile shortens names."""
    scores: dict[str, Any]
    """The declared values, by their Processing names."""
    titles: dict[str, str] = field(default_factory=dict)
    """What the run called each result and input, by field, for formats that have no aliases."""
    styles: list[dict[str, Any]] = field(default_factory=list)
    model: str = ""
    """The path of the saved model, if there is one."""
    report: str = ""
    """The run's report, packed by `report.packing`, if one was made."""
    namesakes: dict[str, dict[str, str]] = field(default_factory=dict)
    """For a name that several townships share: by each village's code, or else name, its own."""

    def input(self, keyword: str) -> str | None:
        """The layer's field for a setting such as `target`."""
        return self.inputs.get(self.settings.get(keyword) or "")

    def by_predictor(self, kind: str) -> dict[str, str]:
        """Each predictor's name in the run, and the field of its result, such as `shap` or `b`."""
        named = {name: f"{kind}_{name}" for name in self.settings.get("predictors", ())}
        return {name: self.results[role] for name, role in named.items() if role in self.results}

    def renamed(self, names: Mapping[str, str]) -> RunRecord:
        """For a layer whose fields have these new names. A field that is not among them is gone."""
        return replace(
            self,
            results={role: names[old] for role, old in self.results.items() if old in names},
            inputs={role: names[old] for role, old in self.inputs.items() if old in names},
            titles={names[old]: title for old, title in self.titles.items() if old in names},
            styles=renamed_styles(self.styles, names),
        )


def renamed_styles(
    styles: Sequence[Mapping[str, Any]], names: Mapping[str, str]
) -> list[dict[str, Any]]:
    """As `RunRecord.renamed`, for every field that a map draws on."""

    def follow(part: Mapping[str, Any] | None) -> dict[str, Any] | None:
        return {**part, "field": names[part["field"]]} if part and part["field"] in names else None

    return [
        {
            **style,
            "field": names[style["field"]],
            "faded": follow(style["faded"]),
            "flagged": follow(style["flagged"]),
            "label": names.get(style["label"]),
            "tip": [[names[name], title] for name, title in style["tip"] if name in names],
        }
        for style in styles
        if style["field"] in names
    ]


def dump_records(records: Sequence[RunRecord]) -> str:
    return json.dumps({"format": FORMAT, "runs": [asdict(r) for r in records]}) if records else ""


def load_records(text: str, fields: Collection[str]) -> list[RunRecord]:
    """The runs, the earliest first, without what the layer with these `fields` no longer has."""
    stored = json.loads(text or "{}")
    if stored.get("format") != FORMAT:
        return []
    same = {name: name for name in fields}
    runs = [RunRecord(**run) for run in stored["runs"]]
    # A style that is pasted onto another layer brings records that do not describe it.
    return [run.renamed(same) for run in runs if not run.results or run.renamed(same).results]


def likely_township(fields: Iterable[str]) -> str:
    """The field that the village card takes for townships, if no run was given one."""
    return next(filter(_TOWNSHIP.fullmatch, fields), "")


def inherited_field(records: Sequence[RunRecord], keyword: str) -> str:
    """The field that the latest run used for a setting such as `name_field`, or an empty text."""
    return next(filter(None, (record.input(keyword) for record in reversed(records))), "")
