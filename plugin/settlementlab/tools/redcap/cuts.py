"""Greedy cutting of a spanning tree: each cut lowers the within-zone sum of squares the most."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import depth_first_order

from ...stats.arrays import Floats, Ints
from ...stats.neighbours import Graph

# A gain below this share of the total sum of squares is rounding.
NEGLIGIBLE = 1e-12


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


def cut_tree(values: Floats, tree: Graph, zones: int, sizes: Floats, minimum: float) -> Cuts:
    """Stops short of `zones` when no cut both gains and leaves `minimum` of `sizes` each side."""
    order, branch_end = _depth_first(tree)
    values, sizes = values[order], sizes[order]

    def best_split(places: Ints) -> _Split:
        # In depth-first order a branch is one run of places, so its sums are two running totals.
        count = len(places)
        starts, ends = np.arange(1, count), np.searchsorted(places, branch_end[places[1:]])
        running = np.cumsum(values[places] - values[places].mean(axis=0), axis=0)
        sums, members = running[ends - 1] - running[:-1], ends - starts
        gains = np.einsum("ij,ij->i", sums, sums) * count / (members * (count - members))
        running_size = np.cumsum(sizes[places])
        size = running_size[ends - 1] - running_size[:-1]
        gains[np.minimum(size, running_size[-1] - size) < minimum * (1 - NEGLIGIBLE)] = 0
        if not gains.any():
            return _Split(0.0, places[:0], places)
        best = gains.argmax()
        branch = slice(starts[best], ends[best])
        return _Split(float(gains[best]), places[branch], np.delete(places, branch))

    within = [float(values.var(axis=0).sum() * len(values))]
    split_off: list[Ints] = []
    candidates = [best_split(np.arange(len(values)))]
    while len(within) < zones:
        split = candidates.pop(int(np.argmax([candidate.gain for candidate in candidates])))
        if split.gain <= NEGLIGIBLE * within[0]:
            break
        within.append(max(0.0, within[-1] - split.gain))
        split_off.append(order[split.branch])
        candidates += [best_split(split.branch), best_split(split.rest)]
    return Cuts(np.array(within), split_off, len(values))


def elbow(within: Floats) -> int:
    """The number of zones at which the curve lies farthest below the line between its ends."""
    below = np.linspace(within[0], within[-1], len(within)) - within
    return int(below[1:].argmax()) + 2


def _depth_first(tree: Graph) -> tuple[Ints, Ints]:
    """The rows in depth-first order, and for each place in it, the place where its branch ends."""
    order, parents = depth_first_order(tree, 0)
    branch_size, parent = [1] * len(order), parents.tolist()
    for row in order[:0:-1].tolist():
        branch_size[parent[row]] += branch_size[row]
    return order, np.arange(len(order)) + np.array(branch_size)[order]
