"""The search of an AICc curve for its lowest point, and the interval around that point."""

import math
from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..kernels import nearest_neighbours
from ..scores import corrected_aic, log_likelihood_of_squares

# The AICc of each bandwidth tried. It is infinite where the bandwidth cannot be fitted.
Curve = dict[float, float]

# An intercept that is held as wide as the slopes leaves a local pattern for them to imitate.
NARROWEST_INTERCEPT = 10
SCAN_RATIO = 1.45
POLISH_STEP = 1.1


def aicc(residual: Floats, enp: float) -> float:
    return aicc_of_squares(float(residual @ residual), len(residual), enp)


def aicc_of_squares(squares: float, rows: int, enp: float) -> float:
    """Infinite where it is undefined, so that no search chooses such a fit."""
    value = corrected_aic(log_likelihood_of_squares(squares, rows), enp, rows)
    return value if math.isfinite(value) else math.inf


def default_bounds(xy: Floats, terms: int, adaptive: bool) -> tuple[float, float]:
    """In neighbours, mgwr's bounds, except that the lower gives way on a small layer."""
    if adaptive:
        return min(40 + 2 * terms, max(len(xy) // 2, terms + 2)), len(xy)
    spacing = np.median(nearest_neighbours(np.unique(xy, axis=0), 1)[0])
    return float(spacing / 2), float(2 * np.hypot(*np.ptp(xy, axis=0)))


def ladder(lower: float, upper: float, ratio: float, whole: bool) -> Floats:
    """Bandwidths `ratio` apart. Ladders with different bounds share their inner rungs."""
    steps = np.arange(math.ceil(math.log(lower, ratio)), math.floor(math.log(upper, ratio)) + 1)
    rungs = np.concatenate([[lower], np.clip(ratio**steps, lower, upper), [upper]])
    return np.unique(rungs.round() if whole else rungs)


def best_of(curve: Curve) -> float:
    """Ties go to the wider bandwidth."""
    return min(curve, key=lambda bandwidth: (curve[bandwidth], -bandwidth))


def scan(rungs: Floats, score: Callable[[float], float]) -> Curve:
    """Score a few rungs over the whole range, so that no deep valley is missed."""
    marks = ladder(rungs[0], rungs[-1], SCAN_RATIO, whole=False)
    return {rung: score(rung) for rung in np.unique(rungs[rungs.searchsorted(marks)]).tolist()}


def refine(
    curve: Curve, rungs: Floats, score: Callable[[float], float], *, slack: float, budget: int
) -> Curve:
    """Halve the gaps beside the lowest point, then others that might hide a lower one.

    A gap might, if its better end is within `slack` times the root of its log width of the lowest.
    `budget` limits the scores spent on such gaps.
    """
    curve, steps = dict(curve), rungs.tolist()
    while math.isfinite(lowest := min(curve.values())):
        tried = [(rung, bisect_left(steps, rung)) for rung in sorted(curve)]
        gaps = [
            (
                (min(curve[left], curve[right]) - lowest) / math.sqrt(math.log(right / left)),
                left / right,
                (first + last) // 2,
            )
            for (left, first), (right, last) in pairwise(tried)
            if last - first > 1
        ]
        excess, _, middle = min(gaps, default=(math.inf, 0, 0))
        budget -= excess > 0
        if excess > slack or budget < 0:
            break
        curve[steps[middle]] = score(steps[middle])
    return curve


def polish(
    marks: list[float], rungs: Floats, score: Callable[[float], float], *, budget: int
) -> Curve:
    """Score the rungs at `marks`, step outwards while an outermost one is best, and refine."""
    curve: Curve = {}
    while True:
        nearest = rungs[np.minimum(rungs.searchsorted(marks), len(rungs) - 1)].tolist()
        if not (new := set(nearest) - set(curve)):
            return refine(curve, rungs, score, slack=5, budget=budget)
        curve |= {rung: score(rung) for rung in sorted(new)}
        best, ends = best_of(curve), {min(curve): 1 / POLISH_STEP, max(curve): POLISH_STEP}
        marks = [best * ends.get(best, 1)]


def descend(rungs: Floats, start: float, score: Callable[[float], float]) -> Curve:
    """Walk downhill from `start` in lengthening strides, and refine the valley."""
    curve = {start: score(start)}
    for direction in (-1, 1):
        at, stride = int(rungs.searchsorted(start)), 2
        while float(rungs[at]) == best_of(curve):
            at = min(max(at + direction * stride, 0), len(rungs) - 1)
            if (rung := float(rungs[at])) in curve:
                break
            curve[rung] = score(rung)
            stride *= 2
    return refine(curve, rungs, score, slack=0, budget=0)


def interval(curve: Curve, whole: bool) -> tuple[float, float]:
    """The span of the bandwidths that hold 95% of the Akaike weight, on the interpolated curve."""
    tried = np.array(sorted(rung for rung in curve if math.isfinite(curve[rung])))
    grid = np.arange(tried[0], tried[-1] + 1) if whole else np.geomspace(tried[0], tried[-1], 4000)
    scores = np.interp(np.log(grid), np.log(tried), [curve[rung] for rung in tried])
    low, high = akaike_span(grid, scores)
    return min(low, best_of(curve)), max(high, best_of(curve))


def akaike_span(bandwidths: Floats, scores: Floats) -> tuple[float, float]:
    ranked = np.argsort(scores, kind="stable")
    weight = np.cumsum(np.exp(-0.5 * (scores[ranked] - scores.min())))
    kept = bandwidths[ranked[: weight.searchsorted(0.95 * weight[-1]) + 1]]
    return float(kept.min()), float(kept.max())
