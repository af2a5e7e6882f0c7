"""Moves border features between zones while that lowers the within-zone sum of squares."""

import numpy as np
from numba import njit

from ...stats.arrays import Floats, Ints
from ...stats.progress import SILENT, Progress
from .cuts import NEGLIGIBLE
from .units import Units


def refine(
    units: Units, labels: Ints, border_price: float = 0.0, progress: Progress = SILENT
) -> Ints:
    """Every zone stays connected, and keeps the minimum size.

    Each link across a border adds `border_price` to the sum of squares.
    """
    labels, graph = labels.astype(np.int64), units.graph
    values = np.ascontiguousarray(units.values - units.values.mean(axis=0), dtype=np.float64)
    amounts = units.weights.astype(np.float64), units.sizes.astype(np.float64), float(units.minimum)
    links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), border_price * graph.data
    least_gain = NEGLIGIBLE * float(np.einsum("i,ij,ij", units.weights, values, values))
    sweeps = 0
    while _sweep(values, *amounts, *links, labels, least_gain):
        sweeps += 1
        progress.reach(sweeps / (sweeps + 10))
    return labels


@njit(cache=True, nogil=True)
def _sweep(
    values: Floats,
    weights: Floats,
    sizes: Floats,
    minimum: float,
    starts: Ints,
    links: Ints,
    prices: Floats,
    labels: Ints,
    least_gain: float,
) -> int:
    rows, zones = len(labels), labels.max() + 1
    sums, counts, totals = np.zeros((zones, values.shape[1])), np.zeros(zones), np.zeros(zones)
    for row in range(rows):
        _add(values, row, labels[row], weights[row], sums, counts)
        totals[labels[row]] += sizes[row]
    search_of, queue = np.full(rows, -1), np.empty(rows, dtype=np.int64)

    moves, ties = 0, np.zeros(zones)
    for row in range(rows):
        home, weight = labels[row], weights[row]
        if counts[home] == weight or totals[home] - sizes[row] < minimum:
            continue
        for link in range(starts[row], starts[row + 1]):
            ties[labels[links[link]]] += prices[link]
        target, price = home, np.inf
        for link in range(starts[row], starts[row + 1]):
            zone = labels[links[link]]
            if zone != home and zone != target:
                rise = _change(values, row, zone, weight, sums, counts) + ties[home] - ties[zone]
                if rise < price:
                    target, price = zone, rise
        for link in range(starts[row], starts[row + 1]):
            ties[labels[links[link]]] = 0
        if (
            target == home
            or _change(values, row, home, -weight, sums, counts) + price > -least_gain
        ):
            continue
        if _stays_connected(starts, links, labels, row, search_of, queue):
            _add(values, row, home, -weight, sums, counts)
            _add(values, row, target, weight, sums, counts)
            totals[home] -= sizes[row]
            totals[target] += sizes[row]
            labels[row] = target
            moves += 1
    return moves


@njit(cache=True, inline="always")
def _add(values: Floats, row: int, zone: int, weight: float, sums: Floats, counts: Floats) -> None:
    for field in range(values.shape[1]):
        sums[zone, field] += weight * values[row, field]
    counts[zone] += weight


@njit(cache=True, inline="always")
def _change(
    values: Floats, row: int, zone: int, weight: float, sums: Floats, counts: Floats
) -> float:
    """In a zone's sum of squares, if the row joins it or, with a negative weight, leaves it."""
    apart = 0.0
    for field in range(values.shape[1]):
        apart += (values[row, field] - sums[zone, field] / counts[zone]) ** 2
    return apart * weight * counts[zone] / (counts[zone] + weight)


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
