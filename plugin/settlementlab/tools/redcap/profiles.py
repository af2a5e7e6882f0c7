"""What sets each zone apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...data.places import mean_by
from ...stats.arrays import Bools, Floats, Ints
from ...stats.scaling import is_constant, standardize

_MOST_DRIVERS = 3
# A zone's mean is worth naming from this share of a typical field's standard deviation.
_NOTABLE = 0.15
# A zone is severe or mild from this share of the outcome's standard deviation.
_MARKED = 0.25
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Profiles:
    """One row for each zone."""

    counts: Ints
    means: Floats
    scores: Floats
    """Mean contributions for SHAP fields, and otherwise mean z-scores."""
    levels: Ints
    """1 or -1 where the field, or a SHAP field's predictor, is clearly high or low. Else 0."""
    drivers: list[list[int]]
    """The columns of the leading scores, the largest first."""
    themes: dict[str, Floats]


@dataclass(frozen=True)
class Outcome:
    title: str
    means: Floats
    """Of each zone. NaN where there is no outcome."""
    overall: float
    worse: int
    """1 if high values are worse, and -1 if low ones are."""
    severity: list[str]
    """Severe, moderate or mild, as the table of strategies has them; or else empty."""

    @property
    def worst_first(self) -> list[int]:
        return np.argsort(-self.worse * self.means, kind="stable").tolist()

    @property
    def worst(self) -> int | None:
        return next((zone for zone in self.worst_first if self.severity[zone] == "severe"), None)


def profile_zones(
    labels: Ints,
    values: Floats,
    admitted: Bools,
    *,
    predictors: Floats | None,
    themes: Mapping[str, Sequence[int]],
) -> Profiles:
    """`predictors`, which may have gaps, are given where `values` are their SHAP contributions.

    Only `admitted` columns are drivers, or count towards a theme.
    """
    scored = (standardize(values) if predictors is None else values) * admitted
    scores = mean_by(labels, scored)
    notable = _NOTABLE * np.sqrt(scored.var(axis=0).sum() / max(admitted.sum(), 1))
    sizes = np.abs(scores) * (labels.max() > 0)
    leading = np.argsort(-sizes, axis=1, kind="stable")[:, :_MOST_DRIVERS]
    apart = mean_by(labels, _z_scores(values if predictors is None else predictors))
    return Profiles(
        counts=np.bincount(labels),
        means=mean_by(labels, values),
        scores=scores,
        levels=(apart >= _NOTABLE) * 1 - (apart <= -_NOTABLE),
        drivers=[
            [int(column) for column in columns if row[column] > notable]
            for row, columns in zip(sizes, leading, strict=True)
        ],
        themes={theme: scores[:, list(columns)].sum(axis=1) for theme, columns in themes.items()},
    )


def grade_outcome(labels: Ints, values: Floats, title: str, worse: int, *, graded: bool) -> Outcome:
    known = np.isfinite(values)
    badness = worse * mean_by(labels, _z_scores(values[:, None]))[:, 0]
    chance = _STANDARD_ERRORS / np.sqrt(np.maximum(np.bincount(labels, known), 1))
    limit = np.maximum(_MARKED, chance)
    cases = [np.isnan(badness) | (not graded), badness >= limit, badness <= -limit]
    severity = np.select(cases, ["", "severe", "mild"], "moderate").tolist()
    overall = float(values[known].mean()) if known.any() else np.nan
    return Outcome(title, mean_by(labels, values), overall, worse, severity)


def _z_scores(values: Floats) -> Floats:
    """With gaps. A column that does not vary is all gaps."""
    scores, varied = np.full(values.shape, np.nan), ~is_constant(values)
    own = values[:, varied]
    scores[:, varied] = (own - np.nanmean(own, axis=0)) / np.nanstd(own, axis=0)
    return scores
