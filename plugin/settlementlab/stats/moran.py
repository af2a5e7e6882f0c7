"""Global and local Moran's I on row-standardised weights, and Gi*. Every test is two-sided."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.special import ndtr

from .arrays import Floats, Ints
from .neighbours import Graph, islands, k_nearest, neighbour_counts, row_standardised
from .progress import SILENT, Progress
from .scaling import standardize
from .scores import ALPHA

GLOBAL_PERMUTATIONS = 999
_BATCH_CELLS = 1_000_000
_MAX_LOCAL_DRAWS = 60_000_000
# Sums of z-scores that differ by less than this are ties.
_TIE = 1e-9


@dataclass(frozen=True)
class GlobalMoran:
    i: float
    expected: float
    z: float
    p: float


class Cluster(IntEnum):
    """A feature's own value, then its neighbours'."""

    NOT_SIGNIFICANT = 0
    HIGH_HIGH = 1
    LOW_LOW = 2
    HIGH_LOW = 3
    LOW_HIGH = 4
    ISLAND = 5


@dataclass(frozen=True)
class LocalMoran:
    """`q` is `p` after correction, and decides `cluster`. Islands have NaN but for `z`."""

    z: Floats
    lag: Floats
    i: Floats
    p: Floats
    q: Floats
    cluster: Ints
    permutations: int

    @property
    def counts(self) -> Ints:
        """The number of features in each `Cluster`."""
        return np.bincount(self.cluster, minlength=len(Cluster))


@dataclass(frozen=True)
class HotSpots:
    """`level` is 1, 2 or 3 at 90, 95 or 99% confidence, negative for cold spots, and else 0."""

    z: Floats
    p: Floats
    q: Floats
    level: Ints


def residual_moran(xy: Floats, residuals: Floats, *, k: int = 8, seed: int = 0) -> GlobalMoran:
    """Moran's I of a model's residuals, among the k nearest neighbours."""
    return global_moran(residuals, k_nearest(xy, k), seed=seed)


def global_moran(
    values: Floats, graph: Graph, *, seed: int = 0, progress: Progress = SILENT
) -> GlobalMoran:
    z = standardize(values)
    weights = row_standardised(graph)
    total = weights.sum()
    observed = float(z @ (weights @ z) / total)

    rng = np.random.default_rng(seed)
    batches = []
    for size in _batches(GLOBAL_PERMUTATIONS, len(z), progress):
        shuffled = rng.permuted(np.tile(z, (size, 1)), axis=1).T.copy()
        batches.append(np.einsum("ij,ij->j", shuffled, weights @ shuffled) / total)
    chance = np.concatenate(batches)
    above, below = int(np.sum(chance >= observed - _TIE)), int(np.sum(chance <= observed + _TIE))
    return GlobalMoran(
        i=observed,
        expected=-1 / (len(z) - 1),
        z=float((observed - chance.mean()) / chance.std()) if chance.std() > _TIE else 0.0,
        p=float(_two_sided(above, below, GLOBAL_PERMUTATIONS)),
    )


def local_moran(
    values: Floats,
    graph: Graph,
    *,
    correct: bool = True,
    permutations: int = 0,
    seed: int = 0,
    progress: Progress = SILENT,
) -> LocalMoran:
    """`permutations` of 0 takes enough for even a single feature to pass the correction."""
    z = standardize(values)
    counts = neighbour_counts(graph)
    if not permutations:
        affordable = _MAX_LOCAL_DRAWS // (int(counts.max()) + 1)
        permutations = max(1, min(-(-50 * len(z) // 10_000), affordable // 10_000)) * 10_000 - 1
    sums = graph @ z
    alone = islands(graph)
    p = np.where(alone, np.nan, _conditional_p(z, sums, counts, permutations, seed, progress))
    q = false_discovery_rates(p) if correct else p
    lag = np.where(alone, np.nan, sums / np.maximum(counts, 1))
    cluster = np.select(
        [alone, q > ALPHA, (z > 0) & (lag > 0), z > 0, lag > 0],
        [
            Cluster.ISLAND,
            Cluster.NOT_SIGNIFICANT,
            Cluster.HIGH_HIGH,
            Cluster.HIGH_LOW,
            Cluster.LOW_HIGH,
        ],
        Cluster.LOW_LOW,
    )
    return LocalMoran(z, lag, z * lag * (1 - 1 / len(z)), p, q, cluster, permutations)


def hot_spots(values: Floats, graph: Graph, *, correct: bool = True) -> HotSpots:
    """Ord and Getis's Gi*, with binary weights that include the feature itself."""
    own = standardize(values)
    rows = len(own)
    members = neighbour_counts(graph) + 1.0
    spread = np.sqrt(members * (rows - members) / (rows - 1))
    # A neighbourhood that holds every feature cannot differ from the whole.
    z = np.divide(graph @ own + own, spread, out=np.zeros(rows), where=spread > 0)
    z[islands(graph)] = np.nan
    p = 2 * ndtr(-np.abs(z))
    q = false_discovery_rates(p) if correct else p
    strength = np.sum([q <= limit for limit in (0.10, 0.05, 0.01)], axis=0)
    return HotSpots(z, p, q, np.where(z < 0, -strength, strength))


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _conditional_p(
    z: Floats, sums: Floats, counts: Ints, permutations: int, seed: int, progress: Progress
) -> Floats:
    """Ranks each sum over k neighbours among sums of k other features drawn at random.

    All features share the draws, so those with the same k share one sorted list of sums. The few
    draws that hold the feature itself are then counted again, with the next value in its place.
    The cost is that of the draws alone, not of the draws times the features.
    """
    rows, width = len(z), int(counts.max()) + 1
    rng = np.random.default_rng(seed)
    alike = {int(k): np.flatnonzero(counts == k) for k in np.unique(counts[counts > 0])}
    low, high = sums - _TIE, sums + _TIE
    above, below = np.zeros(rows), np.zeros(rows)
    # Drawn by rank, so that two reports on the same residuals count the same clusters.
    by_rank = np.argsort(z, kind="stable")
    for size in _batches(permutations, width, progress):
        drawn = by_rank[_samples(rng, rows, size, width)]
        running = np.cumsum(z[drawn], axis=1)
        for k, members in alike.items():
            chance = np.sort(running[:, k - 1])
            above[members] += size - np.searchsorted(chance, low[members], side="left")
            below[members] += np.searchsorted(chance, high[members], side="right")

        draw, place = np.nonzero(np.arange(width) < counts[drawn])
        own = drawn[draw, place]
        wrong, right = running[draw, counts[own] - 1], running[draw, counts[own]] - z[own]
        above += np.bincount(own, (right >= low[own]) * 1.0 - (wrong >= low[own]), rows)
        below += np.bincount(own, (right <= high[own]) * 1.0 - (wrong <= high[own]), rows)
    return _two_sided(above, below, permutations)


def _samples(rng: np.random.Generator, rows: int, count: int, width: int) -> Ints:
    """`count` samples of `width` distinct rows, cut from shuffles of all the rows."""
    per_shuffle = rows // width
    shuffles = rng.permuted(np.tile(np.arange(rows), (-(-count // per_shuffle), 1)), axis=1)
    return shuffles[:, : per_shuffle * width].reshape(-1, width)[:count]


def _batches(total: int, width: int, progress: Progress) -> Iterator[int]:
    size = max(1, _BATCH_CELLS // width)
    for start in progress.each(range(0, total, size)):
        yield min(size, total - start)


def _two_sided(above: Floats | int, below: Floats | int, draws: int) -> Floats:
    return np.asarray(np.minimum(1.0, 2 * (np.minimum(above, below) + 1) / (draws + 1)))
