"""What sets each zone apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..ols import standardize
from .redcap import zone_means

_MOST_DRIVERS = 3
# A zone's mean is worth naming from this share of a typical field's standard deviation.
_NOTABLE = 0.15


@dataclass(frozen=True)
class Profiles:
    """One row for each zone. `scores` are mean contributions for SHAP fields, and otherwise mean
    z-scores. `drivers` are the columns of the leading scores, the largest first."""

    are_contributions: bool
    counts: Ints
    areas: Floats
    outcome: Floats
    means: Floats
    scores: Floats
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
    contributions: bool,
    themes: Mapping[str, Sequence[int]],
) -> Profiles:
    """`areas` has one value for each zone. Gaps in `outcome` are passed over."""
    labels = zone - 1
    scored = values if contributions else standardize(values)
    scores = zone_means(scored, labels)
    notable = _NOTABLE * np.sqrt(scored.var(axis=0).mean())
    leading = np.argsort(-np.abs(scores), axis=1, kind="stable")[:, :_MOST_DRIVERS]
    known = np.bincount(labels, np.isfinite(outcome))
    return Profiles(
        are_contributions=contributions,
        counts=np.bincount(labels),
        areas=areas,
        outcome=np.bincount(labels, np.nan_to_num(outcome)) / np.where(known > 0, known, np.nan),
        means=zone_means(values, labels),
        scores=scores,
        drivers=[
            [int(column) for column in columns if abs(row[column]) >= notable]
            for row, columns in zip(scores, leading, strict=True)
        ],
        themes={theme: scores[:, list(columns)].sum(axis=1) for theme, columns in themes.items()},
    )
