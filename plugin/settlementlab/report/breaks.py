"""Class limits for maps."""

import numpy as np

from ..stats.arrays import Floats

_SAMPLE = 400


def natural_breaks(values: Floats, classes: int) -> list[float]:
    """Inner limits by Fisher's exact method on evenly spaced quantiles, as round numbers.

    A class holds the values from its lower limit up to, but not including, its upper one.
    """
    ordered = np.sort(values)
    if len(ordered) > _SAMPLE:
        ordered = ordered[np.linspace(0, len(ordered) - 1, _SAMPLE).astype(int)]
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) < 2:
        return []
    centred = distinct - distinct.mean()
    n, total, squares = (np.r_[0, np.cumsum(counts * centred**power)] for power in range(3))
    size = n[None, :] - n[:, None]
    # cost[i, j] is the sum of squares within a class of the distinct values i to j - 1.
    cost = squares - squares[:, None] - (total - total[:, None]) ** 2 / np.maximum(size, 1)
    cost[size <= 0] = np.inf

    best, starts = cost[0], []
    for _ in range(min(classes, len(distinct)) - 1):
        candidates = best[:, None] + cost
        starts.append(candidates.argmin(axis=0))
        best = candidates.min(axis=0)
    limits, end = [], len(distinct)
    for start in reversed(starts):
        end = start[end]
        limits.append(_roundest(distinct[end - 1], distinct[end], float(np.ptp(distinct)) / 200))
    return sorted(set(limits))


def _roundest(below: float, above: float, slack: float) -> float:
    """The number with fewest digits that parts two values, or comes within `slack` of it."""
    middle = (below + above) / 2
    slack = min(slack, abs(middle) / 10)
    for digits in range(1, 16):
        rounded = float(f"{middle:.{digits}g}")
        if below - slack < rounded <= above + slack:
            return rounded
    return float(above)
