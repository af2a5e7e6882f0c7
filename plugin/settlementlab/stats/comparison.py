"""What models are compared on: named definitions of fit, and the pattern left in the residuals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .arrays import Floats
from .moran import GlobalMoran, LocalMoran, global_moran, local_moran, residual_moran
from .neighbours import Graph
from .parallel import fan_out
from .progress import SILENT, Progress

OTHER_K = (4, 12, 16)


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
    among_nearest = partial(residual_moran, xy, residuals, seed=seed)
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
