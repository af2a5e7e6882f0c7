"""The contiguity-constrained hierarchy, kept as a spanning tree.

Clusters that touch are joined by one live link, which holds the cost of merging them. Link `e` has
the ends `2e` and `2e + 1`, and each cluster chains its own ends and its own members in lists.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ...stats.arrays import Bools, Floats, Ints
from ...stats.neighbours import Graph, from_pairs, pairs, symmetric
from ...stats.progress import SILENT, Progress

LINKAGES = ("ward", "average", "complete", "single", "skater")
_WARD, _AVERAGE, _COMPLETE, _SINGLE = range(4)
_NONE = -1
_TIE_BREAK = 1e-200
_MERGES_PER_STEP = 1000


class _State(NamedTuple):
    values: Floats
    # For each cluster, under the number of one of its members:
    size: Floats
    centre: Floats
    squares: Floats
    next_member: Ints
    last_member: Ints
    first_end: Ints
    best_cost: Floats
    best_link: Ints
    link_to_kept: Ints
    # For each end:
    owner: Ints
    next_end: Ints
    # For each link:
    live: Bools
    cost: Floats
    shortest: Ints
    # A knock-out tournament of the clusters by `best_cost`; its winner is at 1.
    winners: Ints


def spanning_tree(
    values: Floats, weights: Floats, graph: Graph, linkage: str, progress: Progress = SILENT
) -> Graph:
    """For each merge, the shortest link between the two clusters. `graph` must be connected."""
    rows = len(values)
    first, second = pairs(graph)
    values = np.ascontiguousarray(values, dtype=np.float64)
    lengths = squared_steps(values, first, second)
    order = np.lexsort((second, first, lengths))
    first, second, lengths = first[order], second[order], lengths[order]
    if linkage == "skater":
        # Ranks settle ties, and SciPy would read a length of zero as no link.
        ranks = sparse.csr_array((np.arange(1.0, len(first) + 1), (first, second)), graph.shape)
        return symmetric(minimum_spanning_tree(ranks))

    if linkage == "ward":
        lengths = lengths / (1 / weights[first] + 1 / weights[second])
    state = _start(values, weights, first, second, lengths)
    _chain_ends(state)
    kept = np.empty(rows - 1, dtype=np.int64)
    for done in progress.each(range(0, rows - 1, _MERGES_PER_STEP)):
        _merge_cheapest(state, LINKAGES.index(linkage), kept[done : done + _MERGES_PER_STEP])
    return from_pairs(first[kept], second[kept], rows)


def _start(values: Floats, weights: Floats, first: Ints, second: Ints, cost: Floats) -> _State:
    rows, links = len(values), len(first)
    return _State(
        values=values,
        size=weights.astype(np.float64),
        centre=values.copy(),
        squares=np.zeros(rows),
        next_member=np.full(rows, _NONE),
        last_member=np.arange(rows),
        first_end=np.full(rows, _NONE),
        best_cost=np.full(rows, np.inf),
        best_link=np.full(rows, _NONE),
        link_to_kept=np.full(rows, _NONE),
        owner=np.column_stack([first, second]).ravel(),
        next_end=np.full(2 * links, _NONE),
        live=np.ones(links, dtype=np.bool_),
        cost=cost,
        shortest=np.arange(links),
        winners=np.tile(np.arange(rows), 2),
    )


@njit(cache=True, nogil=True)
def squared_steps(values: Floats, first: Ints, second: Ints) -> Floats:
    """The squared distance between the values at the two ends of each link."""
    lengths = np.empty(len(first))
    for link in range(len(first)):
        lengths[link] = _squared_distance(values, first[link], second[link])
    return lengths


@njit(cache=True, nogil=True)
def _chain_ends(s: _State) -> None:
    for end in range(len(s.owner)):
        s.next_end[end] = s.first_end[s.owner[end]]
        s.first_end[s.owner[end]] = end
    for cluster in range(len(s.size)):
        _find_best(s, cluster)


@njit(cache=True, nogil=True)
def _merge_cheapest(s: _State, linkage: int, kept: Ints) -> None:
    """A merged cluster looks again for its best link at once, and its neighbours only when they
    win. That is enough: every link is known to whichever of its two clusters changed last."""
    done = 0
    while done < len(kept):
        cluster = s.winners[1]
        link = s.best_link[cluster]
        if s.live[link] and s.cost[link] == s.best_cost[cluster]:
            kept[done] = s.shortest[link]
            done += 1
            cluster, gone = s.owner[2 * link], s.owner[2 * link + 1]
            if s.size[cluster] < s.size[gone]:
                cluster, gone = gone, cluster
            s.live[link] = False
            _merge(s, linkage, cluster, gone)
            _find_best(s, gone)
        _find_best(s, cluster)


@njit(cache=True)
def _find_best(s: _State, cluster: int) -> None:
    """Also drops dead links from the cluster's list, and replays its part of the tournament."""
    best, previous, end = _NONE, _NONE, s.first_end[cluster]
    while end != _NONE:
        link = end // 2
        if s.live[link]:
            previous = end
            if best == _NONE or s.cost[link] <= s.cost[best]:
                best = link
        elif previous == _NONE:
            s.first_end[cluster] = s.next_end[end]
        else:
            s.next_end[previous] = s.next_end[end]
        end = s.next_end[end]
    s.best_link[cluster] = best
    s.best_cost[cluster] = np.inf if best == _NONE else s.cost[best]

    match = (len(s.size) + cluster) // 2
    while match:
        left, right = s.winners[2 * match], s.winners[2 * match + 1]
        s.winners[match] = left if s.best_cost[left] <= s.best_cost[right] else right
        match //= 2


@njit(cache=True)
def _merge(s: _State, linkage: int, kept: int, gone: int) -> None:
    """Hands the links and members of `gone` to `kept`, and prices every link of the union."""
    by_pairs = linkage >= _COMPLETE
    end = s.first_end[kept]
    while end != _NONE:
        if s.live[end // 2]:
            s.link_to_kept[s.owner[end ^ 1]] = end // 2
        end = s.next_end[end]

    end = s.first_end[gone]
    s.first_end[gone] = _NONE
    while end != _NONE:
        link, other, following = end // 2, s.owner[end ^ 1], s.next_end[end]
        twin = s.link_to_kept[other]
        if s.live[link] and twin != _NONE:
            s.live[link] = False
            s.shortest[twin] = min(s.shortest[twin], s.shortest[link])
            s.cost[twin] = _more_extreme(linkage, s.cost[twin], s.cost[link])
            s.link_to_kept[other] = _NONE
        elif s.live[link]:
            if by_pairs:
                s.cost[link] = _extreme_pair(s, linkage, kept, other, s.cost[link])
            s.owner[end], s.next_end[end], s.first_end[kept] = kept, s.first_end[kept], end
        end = following

    _pool_moments(s, kept, gone)
    end = s.first_end[kept]
    while end != _NONE:
        link, other = end // 2, s.owner[end ^ 1]
        if s.live[link]:
            if not by_pairs:
                s.cost[link] = _cost_from_moments(s, linkage, kept, other)
            elif s.link_to_kept[other] != _NONE:
                s.cost[link] = _extreme_pair(s, linkage, gone, other, s.cost[link])
            s.link_to_kept[other] = _NONE
        end = s.next_end[end]
    s.next_member[s.last_member[kept]] = gone
    s.last_member[kept] = s.last_member[gone]


@njit(cache=True, inline="always")
def _pool_moments(s: _State, kept: int, gone: int) -> None:
    share = s.size[gone] / (s.size[kept] + s.size[gone])
    between = s.size[kept] * share * _squared_distance(s.centre, kept, gone)
    s.squares[kept] += s.squares[gone] + between
    s.size[kept] += s.size[gone]
    for field in range(s.centre.shape[1]):
        s.centre[kept, field] += share * (s.centre[gone, field] - s.centre[kept, field])


@njit(cache=True, inline="always")
def _cost_from_moments(s: _State, linkage: int, a: int, b: int) -> float:
    """Ward's rise in the sum of squares, or the mean squared distance over all pairs."""
    apart = _squared_distance(s.centre, a, b)
    if apart + s.squares[a] + s.squares[b] == 0:
        # Equal villages merge smallest first. One cluster taking them one by one would cost n².
        return _TIE_BREAK * (s.size[a] + s.size[b])
    if linkage == _WARD:
        return apart * s.size[a] * s.size[b] / (s.size[a] + s.size[b])
    return apart + s.squares[a] / s.size[a] + s.squares[b] / s.size[b]


@njit(cache=True, inline="always")
def _extreme_pair(s: _State, linkage: int, a: int, b: int, extreme: float) -> float:
    while a != _NONE:
        member = b
        while member != _NONE:
            extreme = _more_extreme(linkage, extreme, _squared_distance(s.values, a, member))
            member = s.next_member[member]
        a = s.next_member[a]
    return extreme


@njit(cache=True, inline="always")
def _more_extreme(linkage: int, first: float, second: float) -> float:
    return max(first, second) if linkage == _COMPLETE else min(first, second)


@njit(cache=True, inline="always")
def _squared_distance(points: Floats, a: int, b: int) -> float:
    total = 0.0
    for field in range(points.shape[1]):
        total += (points[a, field] - points[b, field]) ** 2
    return total
