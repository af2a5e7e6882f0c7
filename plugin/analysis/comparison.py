"""What models are compared on: named definitions of fit, and the pattern left in the residuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .arrays import Floats, Ints
from .moran import GlobalMoran, LocalMoran, global_moran, local_moran, residual_moran
from .neighbours import Graph
from .parallel import fan_out
from .progress import SILENT, Progress

OTHER_K = (4, 12, 16)
# Two layers' features are the same within this many metres, and their outcomes within this share
# of a standard deviation. Both allow for the rounding of a file format or of a change of CRS.
_SAME_PLACE, _SAME_OUTCOME = 2.0, 1e-3


@dataclass(frozen=True)
class Candidate:
    """`fits` holds fitted values under each definition, the model's own first: "predictors",
    "structural", "reduced", "filtered", "systematic", "local", "learner" or "held_out"."""

    name: str
    fits: dict[str, Floats]
    residuals: Floats
    aic: float = np.nan
    aicc: float = np.nan


@dataclass(frozen=True)
class ResidualPattern:
    overall: GlobalMoran
    local: LocalMoran
    by_k: dict[int, GlobalMoran]


def residual_patterns(
    candidates: Sequence[Candidate],
    xy: Floats,
    graph: Graph,
    *,
    correct: bool,
    seed: int,
    progress: Progress = SILENT,
) -> list[ResidualPattern]:
    """The local tests use `graph`, and the global one also each of `OTHER_K` nearest."""
    patterns = []
    for index, candidate in enumerate(candidates):
        stretch = progress.part(index / len(candidates), (index + 1) / len(candidates))
        patterns.append(_pattern(candidate.residuals, xy, graph, correct, seed, stretch))
    return patterns


def _pattern(
    residuals: Floats, xy: Floats, graph: Graph, correct: bool, seed: int, progress: Progress
) -> ResidualPattern:
    def among_nearest(k: int) -> GlobalMoran:
        return residual_moran(xy, residuals, k=k, seed=seed)

    # With every other feature a neighbour, Moran's I is the same for any values.
    ks = [k for k in OTHER_K if k < len(xy) - 1]
    return ResidualPattern(
        global_moran(residuals, graph, seed=seed, progress=progress.part(0, 0.2)),
        local_moran(residuals, graph, correct=correct, seed=seed, progress=progress.part(0.2, 0.5)),
        dict(zip(ks, fan_out(among_nearest, ks, progress.part(0.5, 1)), strict=True)),
    )


def squared_correlation(observed: Floats, fitted: Floats) -> float:
    """The pseudo-R2 that spatial regression packages print."""
    return float(np.corrcoef(observed, fitted)[0, 1] ** 2) if np.ptp(fitted) > 0 else 0.0


def same_outcome(y: Floats, other: Floats) -> bool:
    return bool(np.all(np.abs(y - other) <= _SAME_OUTCOME * y.std()))


def match_rows(xy: Floats, y: Floats, other_xy: Floats, other_y: Floats) -> Ints:
    """For each row, the other layer's row with the same place and outcome, or -1.

    Rows that are alike in both, as stacked points may be, are paired in their order.
    """
    scale = np.array([_SAME_PLACE, _SAME_PLACE, _SAME_OUTCOME * (y.std() or 1)])
    ours, theirs = np.c_[xy, y] / scale, np.c_[other_xy, other_y] / scale
    distance, row = KDTree(_told_apart(theirs)).query(_told_apart(ours), distance_upper_bound=1)
    return np.where(np.isfinite(distance), row, -1)


def _told_apart(keys: Floats) -> Floats:
    """With a further column that numbers the rows that are alike."""
    # The outcome is a sum of two fields, so twins may differ in their last digits.
    kind = np.unique(keys.round(3), axis=0, return_inverse=True)[1]
    order = np.argsort(kind, kind="stable")
    place_among_twins = np.empty(len(keys))
    place_among_twins[order] = np.arange(len(keys)) - np.searchsorted(kind[order], kind[order])
    return np.asarray(np.c_[keys, 2 * place_among_twins])
