"""MGWR's search for a bandwidth for each term."""

import math
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Floats
from ..progress import SILENT, Progress
from . import search
from .backfit import Smoother, converge
from .loops import SINGULAR
from .single import Unfittable
from .weights import Space, Weights

# Each new rung costs a set of weights, so a larger layer gets fewer: their ratio, by its most rows.
RUNG_RATIOS = {5000: 1.02, 50_000: 1.05, math.inf: 1.1}
MOST_ROUNDS = 80
# A bandwidth moves only for a gain in AICc above this, which stops two rungs from alternating.
LEAST_GAIN = 0.001
SEARCH_DAMPING = 0.001
CACHE_BYTES = 600_000_000


@dataclass(frozen=True)
class Choices:
    bandwidths: Floats
    curves: list[search.Curve]
    skipped: dict[int, float]
    converged: bool


class TermSearch:
    """Searches on one data set. Weights and denominators are shared between terms and starts."""

    def __init__(self, space: Space, X: Floats, y: Floats) -> None:
        self.space = space
        self._overall = np.linalg.lstsq(X, y)[0]
        self._left = y - X @ self._overall
        # The search depends on the order of the terms, so the user's order must not decide it.
        strength = np.abs(self._overall[1:]) * X[:, 1:].std(axis=0)
        self._strongest_first = [0, *(1 + np.argsort(-strength)).tolist()]
        self._columns = np.ascontiguousarray(X.T)
        self._two_valued = [len(np.unique(x)) == 2 for x in self._columns]
        self._weights: OrderedDict[float, Weights] = OrderedDict()
        self._squares: dict[tuple[int, float], Floats | None] = {}

    def run(
        self, start: Floats, bounds: Floats, strict_rounds: int, progress: Progress = SILENT
    ) -> Choices:
        """From the coefficients `start`, with a row of `bounds` for each term.

        A round gives each term the bandwidth of its lowest AICc, as mgwr does, then backfits on.
        Up to `strict_rounds` first rounds charge a term for the other terms' parameters too.
        """
        ladders = [self._ladder(*pair) for pair in bounds]
        departures, bandwidths = (start - self._overall).T.copy(), [math.nan] * len(ladders)
        curves: list[search.Curve] = [{} for _ in ladders]
        thorough, strict, traces = True, strict_rounds > 0, np.ones(len(ladders))
        for rounds in range(1, MOST_ROUNDS + 1):
            before = list(bandwidths)
            residual = self._left - np.einsum("jn,jn->n", self._columns, departures)
            for step, term in enumerate(self._strongest_first, 1):
                target = residual + self._columns[term] * departures[term]
                others = traces.sum() - traces[term] if strict else 0
                score = partial(self._score, term, target, others)
                curves[term] = _explore(ladders[term], score, before[term], thorough)
                bandwidths[term] = _choose(term, curves[term], before[term])
                smoother = self._smoother(term, bandwidths[term])
                smoother.refit(departures[term], residual, departures[term])
                traces[term] = smoother.trace
                progress.reach(1 - 0.88 ** (rounds - 1 + step / len(ladders)))
            still = bandwidths == before
            if converged := still and thorough and not strict:
                break
            strict &= not still and rounds < strict_rounds
            thorough = still or rounds in (1, strict_rounds)
            departures = self._converge(bandwidths, departures)
        return Choices(np.array(bandwidths), curves, self._skipped(bounds), converged)

    def narrowest(self, bounds: Floats) -> tuple[list[float], dict[int, float]]:
        """Each term's lowest bandwidth that can be fitted, and what that skips."""
        lowest = []
        for term, pair in enumerate(bounds):
            rungs = self._ladder(*pair).tolist()
            at = bisect_left(rungs, True, key=partial(self._can_fit, term))
            if at == len(rungs):
                raise Unfittable(term)
            lowest.append(rungs[at])
        return lowest, self._skipped(bounds)

    def _ladder(self, lower: float, upper: float) -> Floats:
        ratio = next(ratio for most, ratio in RUNG_RATIOS.items() if len(self._left) <= most)
        return search.ladder(lower, upper, ratio, self.space.adaptive)

    def _can_fit(self, term: int, bandwidth: float) -> bool:
        return self._squares_of(term, bandwidth) is not None

    def _skipped(self, bounds: Floats) -> dict[int, float]:
        failed = sorted(key for key, squares in self._squares.items() if squares is None)
        return {term: bandwidth for term, bandwidth in failed if bandwidth >= bounds[term, 0]}

    def _converge(self, bandwidths: list[float], departures: Floats) -> Floats:
        order = self._strongest_first
        smoothers = [
            self._smoother(term, bandwidths[term]).damped(SEARCH_DAMPING) for term in order
        ]
        return converge(smoothers, self._left, departures[order], 3e-4, 12)[0][np.argsort(order)]

    def _score(self, term: int, target: Floats, others: float, bandwidth: float) -> float:
        """The AICc with this term refitted. `others` is the other terms' count of parameters."""
        if not self._can_fit(term, bandwidth):
            return math.inf
        smoother = self._smoother(term, bandwidth)
        residual = target - smoother.weights.sums(target, smoother.x, smoother.x / smoother.squares)
        return search.aicc(residual, others + smoother.trace)

    def _smoother(self, term: int, bandwidth: float) -> Smoother:
        if (squares := self._squares_of(term, bandwidth)) is None:
            raise Unfittable(term)
        return Smoother(self._columns[term], self.weights_of(bandwidth), squares)

    def _squares_of(self, term: int, bandwidth: float) -> Floats | None:
        if (term, bandwidth) not in self._squares:
            squares = self.weights_of(bandwidth).sums(self._columns[term] ** 2)
            fits = squares.min() > 0 and self._varies(term, bandwidth)
            self._squares[term, bandwidth] = squares.astype(np.float32) if fits else None
        return self._squares[term, bandwidth]

    def _varies(self, term: int, bandwidth: float) -> bool:
        """Judged by the final weights, which reach slightly other points than rough ones.

        Where a two-valued field has one value, its coefficient cannot be told from the intercept.
        """
        x = self._columns[term]
        if x.all() and not self._two_valued[term]:
            return True
        size, total, squares = self.space.sums(np.column_stack([x**0, x, x**2]), bandwidth).T
        spread = squares - total**2 / size if self._two_valued[term] else squares
        return bool((spread > SINGULAR * squares).all())

    def forget_weights(self) -> None:
        """Makes room for the final fit of a large layer."""
        if not self.space.exact:
            self._weights.clear()
            self._squares = {key: None for key, kept in self._squares.items() if kept is None}

    def weights_of(self, bandwidth: float) -> Weights:
        if bandwidth not in self._weights:
            while sum(kept.nbytes for kept in self._weights.values()) > CACHE_BYTES:
                self._weights.popitem(last=False)
            self._weights[bandwidth] = self.space.weights(bandwidth, rough=True)
        self._weights.move_to_end(bandwidth)
        return self._weights[bandwidth]


def _choose(term: int, curve: search.Curve, current: float) -> float:
    best = search.best_of(curve)
    if not math.isfinite(curve[best]):
        raise Unfittable(term)
    return best if curve[best] < curve.get(current, math.inf) - LEAST_GAIN else current


def _explore(
    rungs: Floats, score: Callable[[float], float], current: float, thorough: bool
) -> search.Curve:
    if not thorough:
        return search.descend(rungs, current, score)
    curve = search.scan(rungs, score)
    if current in rungs:
        curve[current] = score(current)
    return search.refine(curve, rungs, score, slack=10, budget=4)
