"""The features that an analysis can use, as arrays, and the reason for each one left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..protocol.errors import Refusal
from ..protocol.text import listed, tr
from ..stats.arrays import Bools, Floats, Ints, Objects
from .ground import centres
from .job import Job
from .labels import Labels
from .predictors import Predictor, read_predictor
from .row_order import canonical_order


def _no_floats() -> Floats:
    return np.empty(0)


def _no_labels() -> Labels:
    return Labels(np.empty(0, dtype=np.int64), ())


@dataclass(frozen=True)
class Sample:
    """Parts that the task did not ask for are empty."""

    rows: Ints
    """Where each row stands in the layer."""
    notes: Objects
    """For every feature of the layer, why it was left out, or an empty text."""
    predictors: tuple[Predictor, ...]
    X: Floats
    """NaN for a gap. A category is the position of its label in the predictor's levels."""
    target: str = ""
    target_title: str = ""
    y: Floats = field(default_factory=_no_floats)
    classes: Labels = field(default_factory=_no_labels)
    groups: Labels | None = None
    xy: Floats = field(default_factory=_no_floats)
    shapes: Objects = field(default_factory=lambda: np.empty(0, dtype=object))
    """Valid shapely geometries. Like `xy`, they are in ground metres."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    @property
    def titles(self) -> list[str]:
        """What legends and reports call the predictors."""
        return [predictor.title for predictor in self.predictors]

    @property
    def categorical(self) -> Bools:
        return np.array([p.levels is not None for p in self.predictors], dtype=bool)


def take_sample(
    job: Job[object],
    fields: Sequence[str] = (),
    *,
    target: Literal["number", "label"] | None = None,
    located: bool = True,
    gaps: bool = False,
    categories: bool = False,
    unlabelled: bool = False,
    need_group: bool = False,
    minimum: int = 2,
) -> Sample:
    """Read `fields`, with the job's TARGET, CATEGORICAL and GROUP where it has them.

    located: leave out features with no geometry, and fill `xy` and `shapes`.
    gaps: keep a feature as long as one of `fields` has a value.
    categories: accept fields of labels, which are otherwise refused.
    unlabelled: keep features with no target, to be predicted.
    need_group: leave out features with no GROUP, which otherwise form a group of their own.
    minimum: the fewest features, each with a target, that the method can work with.
    """
    table = job.input
    named = job.roles.categorical if categories else []
    target_name = job.roles.target if target else ""
    if target_name in fields:
        raise Refusal(
            tr("Field “{field}” is the target. Take it out of the predictors.", field=target_name)
        )
    read = [read_predictor(table, name, name in named, categories) for name in fields]

    y, classes, groups = _no_floats(), _no_labels(), None
    needed: dict[str, Bools] = {}
    if target == "number":
        y = table.numbers(target_name)
    elif target == "label":
        classes = table.labels(target_name)
        y = np.where(classes.codes < 0, np.nan, classes.codes)
    if target and not unlabelled:
        needed[target_name] = np.isnan(y)
    if job.roles.group:
        groups = table.labels(job.roles.group)
        if need_group:
            needed[job.roles.group] = groups.codes < 0

    sample = select_rows(job, read, located=located, gaps=gaps, needed=needed, order_by=y)
    rows = sample.rows
    sample = replace(
        sample,
        target=target_name,
        target_title=table.title(target_name) if target else "",
        y=y[rows] if target else y,
        classes=classes.take(rows) if target == "label" else classes,
        groups=_with_group_for_gaps(groups.take(rows)) if groups else None,
    )
    _require_enough(sample, minimum)
    return sample


def select_rows(
    job: Job[object],
    columns: Sequence[tuple[Predictor, Floats]],
    *,
    located: bool,
    gaps: bool,
    needed: Mapping[str, Bools] | None = None,
    order_by: Floats | None = None,
) -> Sample:
    """Leave out the rows with a gap that matters, and put the others in their canonical order."""
    count = len(job.input)
    X = np.column_stack([values for _, values in columns]) if columns else np.empty((count, 0))
    empty = {predictor.name: np.isnan(values) for predictor, values in columns}
    needed = dict(needed or {})
    log_gaps(job, {**empty, **needed})

    notes = np.full(count, "", dtype=object)
    fatal = needed if gaps else {**needed, **empty}
    for row in np.flatnonzero(np.any([np.zeros(count, dtype=bool), *fatal.values()], axis=0)):
        names = listed(name for name, missing in fatal.items() if missing[row])
        notes[row] = tr("Left out: no value in {fields}", fields=names)
    if columns:
        notes[np.isnan(X).all(axis=1)] = tr("Left out: no value in any of the chosen fields")

    xy: Floats = np.zeros((count, 0))
    shapes: Objects = np.empty(count, dtype=object)
    if located:
        shapes = job.shapes
        xy = centres(shapes)
        notes[np.isnan(xy[:, 0])] = tr("Left out: no geometry")

    by_name = sorted(columns, key=lambda column: column[0].name)
    keys = [values for _, values in by_name]
    if order_by is not None and len(order_by):
        keys.append(order_by)
    order = canonical_order(keys, xy)
    rows = order[notes[order] == ""]
    if len(rows) < count:
        job.progress.warn(
            tr(
                "Features left out: {count} of {total}. The field “note” gives the reasons.",
                count=count - len(rows),
                total=count,
            )
        )
    sample = Sample(rows, notes, tuple(predictor for predictor, _ in columns), X[rows])
    return replace(sample, xy=xy[rows], shapes=shapes[rows]) if located else sample


def log_gaps(job: Job[object], empty: Mapping[str, Bools]) -> None:
    counts = listed(
        tr("“{field}”: {count}", field=name, count=missing.sum())
        for name, missing in empty.items()
        if missing.any()
    )
    if counts:
        job.progress.log(tr("Features with no value in {counts}.", counts=counts))


def _with_group_for_gaps(groups: Labels) -> Labels:
    if (groups.codes >= 0).all():
        return groups
    codes = np.where(groups.codes < 0, len(groups.levels), groups.codes)
    return Labels(codes, (*groups.names, tr("(no group)")))


def _require_enough(sample: Sample, minimum: int) -> None:
    known = sample.y[~np.isnan(sample.y)]
    usable = len(known) if sample.target else len(sample)
    if usable < minimum:
        raise Refusal(
            tr(
                "This analysis needs at least {minimum} features with values, and the layer has "
                "{usable}. Add features, or leave out the fields with most gaps.",
                minimum=minimum,
                usable=usable,
            )
        )
    if sample.target and np.ptp(known) == 0:
        raise Refusal(
            tr(
                "Field “{field}” has the same value everywhere, and at least 2 different values "
                "are needed. Choose another target.",
                field=sample.target,
            )
        )
