"""Greedy cutting of a spanning tree: each cut lowers the within-zone sum of squares the most."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse.csgraph import breadth_first_order

from ...stats.arrays import Bools, Floats, Ints
from ...stats.progress import SILENT, Progress
from .hierarchy import spanning_tree
from .units import Units

# A gain below this share of the total sum of squares is rounding.
NEGLIGIBLE = 1e-12
ELBOW_ZONES = 15


@dataclass(frozen=True)
class Cuts:
    """Nested zonings. `within[k - 1]` is the within-zone sum of squares of k zones."""

    within: Floats
    split_off: list[Ints]
    rows: int

    def labels(self, zones: int) -> Ints:
        labels = np.zeros(self.rows, dtype=np.int64)
        for zone, members in enumerate(self.split_off[: zones - 1], 1):
            labels[members] = zone
        return labels


@dataclass(frozen=True)
class _Split:
    gain: float
    branch: Ints
    rest: Ints


def cut_zones(units: Units, zones: int, linkage: str = "ward", progress: Progress = SILENT) -> Cuts:
    """Stops short of `zones` when no cut both gains and leaves the minimum size each side."""
    tree = spanning_tree(units.values, units.weights, units.graph, linkage, progress)
    order, parents = (rows.astype(np.int64) for rows in breadth_first_order(tree, 0))
    values, amounts = np.ascontiguousarray(units.values), np.c_[units.weights, units.sizes]
    least, places = units.minimum * (1 - NEGLIGIBLE), np.empty(len(units), dtype=np.int64)

    def best_split(members: Ints) -> _Split:
        gain, in_branch = _best_cut(values, amounts, least, members, parents, places)
        return _Split(gain, members[in_branch], members[~in_branch])

    within = [units.within(np.zeros(len(values), dtype=np.int64))]
    split_off: list[Ints] = []
    candidates = [best_split(order)]
    while len(within) < zones:
        split = candidates.pop(int(np.argmax([candidate.gain for candidate in candidates])))
        if split.gain <= NEGLIGIBLE * within[0]:
            break
        within.append(max(0.0, within[-1] - split.gain))
        split_off.append(split.branch)
        candidates += [best_split(split.branch), best_split(split.rest)]
    return Cuts(np.array(within), split_off, len(values))


def elbow(within: Floats) -> int:
    """The number of zones at which the curve lies farthest below the line between its ends."""
    # A curve that stops early has no flat tail, so it is continued level.
    level = np.pad(within, (0, ELBOW_ZONES), mode="edge")[:ELBOW_ZONES]
    below = np.linspace(level[0], level[-1], ELBOW_ZONES) - level
    return min(len(within), int(below[1:].argmax()) + 2)


@njit(cache=True, nogil=True)
def _best_cut(
    values: Floats, amounts: Floats, minimum: float, members: Ints, parents: Ints, places: Ints
) -> tuple[float, Bools]:
    """The gain, and the branch cut off. `members` are one zone, each after its parent.

    `amounts` has each unit's weight and size. `places` is scratch space.
    """
    count, fields = len(members), values.shape[1]
    sums, totals = np.empty((count, fields)), np.empty((count, 2))
    for place, row in enumerate(members):
        places[row], totals[place, 0], totals[place, 1] = place, amounts[row, 0], amounts[row, 1]
        for field in range(fields):
            sums[place, field] = amounts[row, 0] * (values[row, field] - values[members[0], field])
    for place in range(count - 1, 0, -1):
        above = places[parents[members[place]]]
        totals[above, 0] += totals[place, 0]
        totals[above, 1] += totals[place, 1]
        for field in range(fields):
            sums[above, field] += sums[place, field]

    best, best_gain = 0, 0.0
    for place in range(1, count):
        share, size = totals[place, 0] / totals[0, 0], totals[place, 1]
        squares = 0.0
        for field in range(fields):
            squares += (sums[place, field] - share * sums[0, field]) ** 2
        gain = squares / (totals[place, 0] * (1 - share))
        if gain > best_gain and size >= minimum and totals[0, 1] - size >= minimum:
            best, best_gain = place, gain
    in_branch = np.zeros(count, dtype=np.bool_)
    for place in range(1, count):
        in_branch[place] = place == best or in_branch[places[parents[members[place]]]]
    return best_gain, in_branch
