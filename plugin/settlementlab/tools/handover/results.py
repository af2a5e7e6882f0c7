"""What a result layer holds, found through its run records and put into words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import neg, pos
from typing import Any

import numpy as np
import pandas as pd

from ...data.fields import Field
from ...data.job import Job
from ...data.sample import with_group_for_gaps
from ...data.table import Table
from ...protocol.errors import Refusal
from ...protocol.record import RunRecord
from ...protocol.text import tr
from ...report import styles
from ...report.styles import Class, Mark, Style

_REASONS = ("reason_1", "reason_2", "reason_3")
_CLASSIFIED = ("class_final", "class_conf", *_REASONS, "review", "review_why", "verified")
# The results that a list of villages shows, by algorithm.
LISTED = {
    "classifysettlements": _CLASSIFIED,
    "summarizeclasses": ("strategy",),
    "entropyindex": ("index", "grade"),
    "comparesurveys": ("change", "index_before", "index_after", "grade_before", "grade_after"),
    "lookde": ("loo_kde",),
    "autocorrelation": ("gi_class",),
    "gwxgboost": ("top_driver",),
    "redcap": ("zone", "zone_name", "zone_stability", "strategy"),
    "scenario": ("baseline", "scenario", "difference", "move", "changes", "outside", "unsupported"),
    "traveltime": ("minutes", "road_km", "nearest"),
    "applymodel": ("class_pred", "class_conf", *_REASONS, "review", "predicted", "outside"),
}
_YES_OR_NO = ("review", "verified", "outside", "unsupported")
# The first of these results that a layer has decides which villages are pressing.
_PRESSING: tuple[tuple[str, str, Callable[[pd.Series], pd.Series]], ...] = (
    ("scenario", "difference", lambda difference: difference[difference != 0].abs()),
    ("scenario", "changed", lambda changed: changed[changed > 0]),
    ("comparesurveys", "change", abs),
    ("entropyindex", "index", pos),
    ("classifysettlements", "class_conf", neg),
    ("lookde", "loo_kde", pos),
    *((model, "predicted", pos) for model in ("gwxgboost", "forestshap", "mgwr", "gwr")),
)
_MAIN_FIRST = (
    *("scenario", "comparesurveys", "redcap", "classifysettlements"),
    *("summarizeclasses", "entropyindex", "lookde"),
)


@dataclass(frozen=True)
class Results:
    job: Job[object]

    @property
    def table(self) -> Table:
        return self.job.input

    @cached_property
    def runs(self) -> list[RunRecord]:
        runs = self.table.records or _by_documented_names(self.table)
        if not runs:
            raise Refusal(
                tr(
                    "Layer “{layer}” holds no results. Choose the output of an analysis or a "
                    "workflow, saved as a GeoPackage.",
                    layer=self.table.name,
                )
            )
        return runs

    def latest(self, *algorithms: str) -> RunRecord | None:
        return next((run for run in reversed(self.runs) if run.algorithm in algorithms), None)

    @cached_property
    def townships(self) -> pd.Series | None:
        """Each village's township. It is an ordered category, so lists follow one order."""
        field = self.job.villages.group_field
        if not field:
            return None
        labels = with_group_for_gaps(self.job.villages.groups(field))
        names = pd.Categorical(
            np.array(labels.names)[labels.codes], list(dict.fromkeys(labels.names))
        )
        return pd.Series(names).cat.remove_unused_categories()

    def numbers(self, field: str) -> pd.Series:
        return pd.Series(self.table.parse(field).values)

    def worded(self, run: RunRecord, role: str) -> Field:
        """A result with words in place of its codes."""
        field = run.results[role]
        cells: list[Any] = self.table.cells(field)
        if role in _YES_OR_NO:
            cells = [None if value != value else bool(value) for value in self.numbers(field)]
        elif role == "top_driver":
            titles = {name: self.title(run, name) for name in set(cells) if name}
            cells = [titles.get(cell) for cell in cells]
        return Field(field, self.table.title(field), cells)

    def title(self, run: RunRecord, name: str) -> str:
        """Of a field that the run's settings name."""
        field = run.inputs.get(name, name)
        return self.table.title(field) if field in self.table.aliases else name

    @cached_property
    def listed(self) -> list[Field]:
        """What a list of villages tells of each."""
        columns: dict[str, Field] = {}
        for run in self.runs:
            roles = [role for role in LISTED.get(run.algorithm, ()) if role in run.results]
            columns |= {run.results[role]: self.worded(run, role) for role in roles}
        if not columns:
            run = self.runs[-1]
            mapped = {style["field"] for style in run.styles[:8]} | {run.results.get("predicted")}
            roles = [role for role, field in run.results.items() if field in mapped]
            columns = {run.results[role]: self.worded(run, role) for role in roles}
        return [column for column in columns.values() if pd.notna(column.values).any()]

    def main_style(self, run: RunRecord | None) -> Style | None:
        return self._style(run.styles[0]) if run and run.styles else None

    @cached_property
    def main_run(self) -> RunRecord:
        """The run whose map answers the layer's question."""
        chosen = (self.latest(algorithm) for algorithm in _MAIN_FIRST)
        return next(
            (run for run in (*chosen, *self.runs[::-1]) if run and run.styles), self.runs[-1]
        )

    @property
    def local_run(self) -> RunRecord:
        """For a township's page, on which one zone would fill the map with one colour."""
        index = self.latest("entropyindex")
        return index if index and self.main_run.algorithm == "redcap" else self.main_run

    def most_pressing(self, count: int) -> list[int]:
        """The rows of the villages that a county will ask about first."""
        for algorithm, role, urgency in _PRESSING:
            run = self.latest(algorithm)
            field = run.results.get(role) if run else None
            if field and len(known := urgency(self.numbers(field)).dropna()):
                return list(known.nlargest(count).index)
        return []

    def _style(self, stored: Mapping[str, Any]) -> Style:
        def column(field: str) -> Field:
            return Field(field, self.table.title(field), self.table.cells(field))

        def mark(marked: Mapping[str, Any] | None) -> Mark | None:
            return (
                Mark(column(marked["field"]), marked["value"], marked["label"]) if marked else None
            )

        return Style(
            stored["title"],
            column(stored["field"]),
            [Class(**entry) for entry in stored["classes"]],
            faded=mark(stored["faded"]),
            flagged=mark(stored["flagged"]),
            missing=(stored["missing"] or {}).get("label", ""),
        )


def _by_documented_names(table: Table) -> list[RunRecord]:
    """For a layer with no record, such as a CSV: the runs that its field names stand for."""
    runs = []
    for algorithm in ("classifysettlements", "entropyindex", "lookde", "autocorrelation", "redcap"):
        roles = [role for role in LISTED[algorithm] if role in table.aliases]
        if LISTED[algorithm][0] in roles:
            field = Field(roles[0], table.title(roles[0]), table.cells(roles[0]))
            if algorithm in ("entropyindex", "lookde"):
                style = styles.sequential(replace(field, values=table.numbers(roles[0])))
            else:
                style = styles.categorical(field)
            classes = [vars(entry) for entry in style.classes]
            stored = {"title": style.title, "field": roles[0], "classes": classes}
            stored |= dict.fromkeys(("faded", "flagged", "missing"), "")
            runs.append(RunRecord(algorithm, {}, {r: r for r in roles}, {}, {}, styles=[stored]))
    return runs
