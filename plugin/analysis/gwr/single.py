"""GWR with one bandwidth for all terms. `X` holds the intercept's column of ones."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..arrays import Floats
from ..progress import SILENT, Progress
from . import loops, search
from .weights import Space, in_threads, row_blocks


class Unfittable(Exception):
    """A term does not vary, apart from the others, in some neighbourhood."""

    def __init__(self, term: int) -> None:
        super().__init__(term)
        self.term = term


@dataclass(frozen=True)
class Choice:
    bandwidth: float
    curve: search.Curve
    skipped: dict[int, float]  # For each term to blame, the widest bandwidth that it ruled out.


def products(X: Floats, y: Floats) -> Floats:
    """Each row's share of the normal equations, as `loops.solve_places` reads them."""
    first, second = np.tril_indices(X.shape[1])
    return np.hstack([X[:, first] * X[:, second], X * y[:, None]])


def solve(moments: Floats, X: Floats) -> tuple[Floats, Floats]:
    """Coefficients and leverages. A place that cannot be fitted has NaN and a negative leverage."""
    X = np.ascontiguousarray(X)
    coefficients, leverage = np.full(X.shape, np.nan), np.empty(len(X))
    in_threads(
        lambda rows: loops.solve_places(moments[rows], X[rows], coefficients[rows], leverage[rows]),
        row_blocks(len(X)),
    )
    return coefficients, leverage


def solve_everywhere(moments: Floats, X: Floats) -> tuple[Floats, Floats]:
    coefficients, leverage = solve(moments, X)
    if (failed := leverage[leverage < 0]).size:
        raise Unfittable(int(np.bincount((-1 - failed).astype(int)).argmax()))
    return coefficients, leverage


def coefficients_at(space: Space, X: Floats, y: Floats, bandwidth: float) -> Floats:
    """The coefficients at the places of `space`; NaN where there are too few neighbours."""
    moments = space.sums(products(X, y), bandwidth)
    return solve(moments, np.zeros((len(moments), X.shape[1])))[0]


def infer(space: Space, X: Floats, y: Floats, bandwidth: float) -> tuple[Floats, Floats, float]:
    """Coefficients, their variances for a unit error variance, and the trace of the hat matrix."""
    terms, shares = X.shape[1], products(X, y)
    moments = space.sums(shares, bandwidth)
    coefficients, leverage = solve_everywhere(moments, X)
    inverse = np.linalg.inv(unpack(moments, terms))
    middle = unpack(space.sums(shares, bandwidth, times=bandwidth), terms)
    variances = np.einsum("nij,nij->ni", inverse @ middle, inverse)
    return coefficients, np.abs(variances), float(leverage.sum())


def unpack(triangles: Floats, terms: int) -> Floats:
    """Symmetric matrices from rows that begin with their lower triangles."""
    first, second = np.tril_indices(terms)
    position = np.empty((terms, terms), dtype=int)
    position[first, second] = position[second, first] = np.arange(len(first))
    return np.take(triangles, position, axis=1)


def choose_bandwidth(
    space: Space, X: Floats, y: Floats, bounds: tuple[float, float], progress: Progress = SILENT
) -> Choice:
    """Map the AICc curve with grouped weights; then, if the space is exact, polish its floor."""
    shares, skipped, scored = products(X, y), dict[int, float](), count(1)

    def score(bandwidth: float, rough: bool = True) -> float:
        progress.reach(1 - 0.96 ** next(scored))
        try:
            coefficients, leverage = solve_everywhere(space.sums(shares, bandwidth, rough=rough), X)
        except Unfittable as failure:
            skipped[failure.term] = max(bandwidth, skipped.get(failure.term, 0))
            return math.inf
        residual = y - np.einsum("nj,nj->n", X, coefficients)
        return search.aicc(len(y), float(residual @ residual), float(leverage.sum()))

    rungs = search.ladder(*bounds, 1.01, space.adaptive)
    curve = search.refine(search.scan(rungs, score), rungs, score, slack=20, budget=12)
    best = search.best_of(curve)
    if space.exact and math.isfinite(curve[best]):
        floor = [rung for rung in curve if curve[rung] < curve[best] + 1]
        rungs = search.ladder(*bounds, 1.0001, space.adaptive)
        ends = [min(floor) / 1.1, best, max(floor) * 1.1]
        starts = rungs[np.minimum(rungs.searchsorted(ends), len(rungs) - 1)].tolist()
        exact = {rung: score(rung, False) for rung in set(starts)}
        # Exact wide kernels cost rows squared, and their curves are smooth: spend less on them.
        width = best if space.adaptive and space.kernel == "bisquare" else len(y)
        budget = min(60, int(2e7 / (len(y) * width)))
        exact = search.refine(exact, rungs, lambda rung: score(rung, False), slack=5, budget=budget)
        best = search.best_of(exact)
        outside = {rung: curve[rung] for rung in curve if not starts[0] <= rung <= starts[-1]}
        curve = {rung: max(value, exact[best] + 1) for rung, value in outside.items()} | exact
    if not math.isfinite(curve[best]):
        raise Unfittable(max(skipped, key=lambda term: skipped[term], default=0))
    return Choice(best, curve, skipped)
