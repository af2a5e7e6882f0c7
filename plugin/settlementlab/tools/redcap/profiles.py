"""What sets each zone apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Floats, Ints
from ...stats.scaling import standardize
from .redcap import zone_means

_MOST_DRIVERS = 3
# A zone's mean is worth naming from this share of a typical field's standard deviation.
_NOTABLE = 0.15


@dataclass(frozen=True)
class Profiles:
    """One row for each zone. `scores` are mean contributions for SHAP fields, and otherwise mean
    z-scores. `drivers` are the columns of the leading scores, the largest first.
    `levels` are 1 or -1 where the underlying field is clearly high or low in the zone, else 0."""

    are_contributions: bool
    counts: Ints
    areas: Floats
    outcome: Floats
    means: Floats
    scores: Floats
    levels: Ints
    drivers: list[list[int]]
    themes: dict[str, Floats]

    @property
    def area_shares(self) -> Floats:
        return np.asarray(self.areas / (self.areas.sum() or np.nan))


def profile_zones(
    zone: Ints,
    values: Floats,
    areas: Floats,
    outcome: Floats,
    *,
    predictors: Floats | None,
    themes: Mapping[str, Sequence[int]],
) -> Profiles:
    """`areas` has one value for each zone. `predictors` are given where `values` are their SHAP
    contributions. Gaps in them and in `outcome` are passed over."""
    contributions = predictors is not None
    underlying = values if predictors is None else predictors
    labels = zone - 1
    scored = values if contributions else standardize(values)
    scores = zone_means(scored, labels)
    notable = _NOTABLE * np.sqrt(scored.var(axis=0).mean())
    leading = np.argsort(-np.abs(scores), axis=1, kind="stable")[:, :_MOST_DRIVERS]
    return Profiles(
        are_contributions=contributions,
        counts=np.bincount(labels),
        areas=areas,
        outcome=_means_past_gaps(outcome, labels),
        means=zone_means(values, labels),
        scores=scores,
        levels=np.column_stack([_levels(column, labels) for column in underlying.T]),
        drivers=[
            [int(column) for column in columns if abs(row[column]) >= notable]
            for row, columns in zip(scores, leading, strict=True)
        ],
        themes={theme: scores[:, list(columns)].sum(axis=1) for theme, columns in themes.items()},
    )


def _means_past_gaps(column: Floats, labels: Ints) -> Floats:
    known = np.bincount(labels, np.isfinite(column))
    return np.bincount(labels, np.nan_to_num(column)) / np.where(known > 0, known, np.nan)


def _levels(column: Floats, labels: Ints) -> Ints:
    known = np.isfinite(column)
    scores = np.full(len(column), np.nan)
    if known.any():
        scores[known] = standardize(column[known])
    means = _means_past_gaps(scores, labels)
    return np.asarray((means >= _NOTABLE) * 1 - (means <= -_NOTABLE))
