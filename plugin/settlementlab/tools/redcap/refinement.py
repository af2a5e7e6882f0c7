"""Moves border features between zones while that lowers the within-zone sum of squares."""

import numpy as np
from numba import njit

from ...stats.arrays import Floats, Ints
from ...stats.neighbours import Graph
from ...stats.progress import SILENT, Progress
from .cuts import NEGLIGIBLE


def refine(
    values: Floats,
    graph: Graph,
    labels: Ints,
    sizes: Floats,
    minimum: float,
    progress: Progress = SILENT,
) -> Ints:
    """Every zone stays connected, and keeps at least `minimum` of `sizes`."""
    labels = labels.astype(np.int64)
    values = np.ascontiguousarray(values - values.mean(axis=0), dtype=np.float64)
    sizes = sizes.astype(np.float64)
    starts, links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
    least_gain = NEGLIGIBLE * float(np.sum(values**2))
    sweeps = 0
    while _sweep(values, starts, links, labels, sizes, float(minimum), least_gain):
        sweeps += 1
        progress.reach(sweeps / (sweeps + 10))
    return labels


@njit(cache=True, nogil=True)
def _sweep(
    values: Floats,
    starts: Ints,
    links: Ints,
    labels: Ints,
    sizes: Floats,
    minimum: float,
    least_gain: float,
) -> int:
    rows, zones = len(labels), labels.max() + 1
    sums, counts, totals = np.zeros((zones, values.shape[1])), np.zeros(zones), np.zeros(zones)
    for row in range(rows):
        _add(values, sizes, row, labels[row], 1.0, sums, counts, totals)
    search_of, queue = np.full(rows, -1), np.empty(rows, dtype=np.int64)

    moves = 0
    for row in range(rows):
        home = labels[row]
        if counts[home] == 1 or totals[home] - sizes[row] < minimum:
            continue
        target, price = home, np.inf
        for link in range(starts[row], starts[row + 1]):
            zone = labels[links[link]]
            if zone != home and zone != target:
                rise = _change(values, row, zone, 1.0, sums, counts)
                if rise < price:
                    target, price = zone, rise
        if target == home or _change(values, row, home, -1.0, sums, counts) - price <= least_gain:
            continue
        if _stays_connected(starts, links, labels, row, search_of, queue):
            _add(values, sizes, row, home, -1.0, sums, counts, totals)
            _add(values, sizes, row, target, 1.0, sums, counts, totals)
            labels[row] = target
            moves += 1
    return moves


@njit(cache=True)
def _add(
    values: Floats,
    sizes: Floats,
    row: int,
    zone: int,
    sign: float,
    sums: Floats,
    counts: Floats,
    totals: Floats,
) -> None:
    for field in range(values.shape[1]):
        sums[zone, field] += sign * values[row, field]
    counts[zone] += sign
    totals[zone] += sign * sizes[row]


@njit(cache=True)
def _change(
    values: Floats, row: int, zone: int, sign: float, sums: Floats, counts: Floats
) -> float:
    """How far a zone's sum of squares rises if the row joins (+1), or falls if it leaves (-1)."""
    apart = 0.0
    for field in range(values.shape[1]):
        apart += (values[row, field] - sums[zone, field] / counts[zone]) ** 2
    return apart * counts[zone] / (counts[zone] + sign)


@njit(cache=True)
def _stays_connected(
    starts: Ints, links: Ints, labels: Ints, row: int, search_of: Ints, queue: Ints
) -> bool:
    """Searches spread from each of the row's neighbours in its zone, and unite when they meet.

    All uniting means yes and one running dry means no, so the whole zone is seldom visited.
    """
    queued = 0
    for other in links[starts[row] : starts[row + 1]]:
        if labels[other] == labels[row]:
            search_of[other], queue[queued] = queued, other
            queued += 1
    united_in, waiting = np.arange(queued), np.ones(queued, dtype=np.int64)
    separate, place = queued, 0
    while separate > 1:
        current = queue[place]
        place += 1
        search = united_in[search_of[current]]
        for other in links[starts[current] : starts[current + 1]]:
            if other == row or labels[other] != labels[row]:
                continue
            if search_of[other] < 0:
                search_of[other], queue[queued] = search, other
                queued += 1
                waiting[search] += 1
            elif united_in[search_of[other]] != search:
                met = united_in[search_of[other]]
                waiting[search] += waiting[met]
                separate -= 1
                for source in range(len(united_in)):
                    if united_in[source] == met:
                        united_in[source] = search
        waiting[search] -= 1
        if waiting[search] == 0:
            break
    for visited in queue[:queued]:
        search_of[visited] = -1
    return separate <= 1
