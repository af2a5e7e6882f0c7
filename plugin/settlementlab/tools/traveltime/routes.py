"""The fastest routes from villages to destinations over a network."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...stats.arrays import Bools, Floats, Ints
from ...stats.progress import Progress
from .network import Network
from .segments import Spots

_VALUES_AT_ONCE = 5_000_000
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Trips:
    """By village. Where it has no route, the time is infinite."""

    minutes: Floats
    road_metres: Floats
    destination: Ints
    reachable: Ints

    def or_faster(self, other: "Trips", reachable: Ints) -> "Trips":
        faster = other.minutes < self.minutes - _ROUNDING
        pairs = zip(vars(other).values(), vars(self).values(), strict=True)
        minutes, metres, destination, _ = (np.where(faster, *pair) for pair in pairs)
        return Trips(minutes, metres, destination, reachable)


class Router:
    """A graph with a node for each junction, village and destination."""

    def __init__(
        self, network: Network, villages: Floats, destinations: Floats, speed: float, limit: float
    ) -> None:
        """`speed` and `limit` hold off the road."""
        self._xy, self._targets, self._pace = villages, destinations, 0.06 / speed
        count = len(villages)
        spots, gaps = network.access(np.concatenate([villages, destinations]), limit)
        self.village_gaps, self.destination_gaps = gaps[:count], gaps[count:]
        walks = np.where(gaps <= limit, gaps * self._pace, np.inf)
        self._walks, self._last_walks = walks[:count], walks[count:]

        ends, minutes, metres, nodes = _edges(network, spots)
        self._nodes = nodes[:count]
        # A destination is a node of its own, so that the search starts with its walk to the road.
        size = int(ends.max()) + 1
        self._sources = size + np.arange(len(destinations))
        near = np.isfinite(self._last_walks)
        self._graph, self._metres = _graph(
            np.concatenate([ends, np.column_stack([self._sources, nodes[count:]])[near]]),
            np.concatenate([minutes, self._last_walks[near]]),
            np.concatenate([metres, np.zeros(near.sum())]),
            size + len(destinations),
        )

    def trips(self, chosen: Bools, within: float, progress: Progress) -> Trips:
        """To the nearest of the chosen destinations."""
        targets = np.flatnonzero(chosen)
        minutes, before, source = dijkstra(
            self._graph, indices=self._sources[targets], min_only=True, return_predecessors=True
        )
        reachable = self._count_within(targets, within, progress)
        by_road = Trips(
            minutes[self._nodes] + self._walks,
            self._metres_along(before)[self._nodes],
            source[self._nodes] - self._sources[0],
            reachable,
        )
        straight, nearest = KDTree(self._targets[targets]).query(self._xy)
        walk = self._direct(straight, targets[nearest])
        return by_road.or_faster(Trips(walk, 0 * straight, targets[nearest], reachable), reachable)

    def _direct(self, straight: Floats, targets: Ints) -> Floats:
        """Nobody walks out to a road and back if the destination itself is nearer than that."""
        by_road = self._walks + self._last_walks[targets]
        walk = straight * self._pace
        return np.where((walk < by_road) & np.isfinite(by_road), walk, np.inf)

    def _count_within(self, targets: Ints, within: float, progress: Progress) -> Ints:
        counts, limit = np.zeros(len(self._xy), dtype=np.int64), within + _ROUNDING
        at_once = max(_VALUES_AT_ONCE // self._graph.shape[0], 1)
        for start in progress.each(range(0, len(targets), at_once)):
            some = targets[start : start + at_once]
            minutes = dijkstra(self._graph, indices=self._sources[some], limit=limit)
            east, north = (self._xy[:, axis] - self._targets[some, axis, None] for axis in (0, 1))
            direct = self._direct(np.hypot(east, north), some[:, None])
            counts += (np.minimum(minutes[:, self._nodes] + self._walks, direct) <= limit).sum(
                axis=0
            )
        return counts

    def _metres_along(self, before: Ints) -> Floats:
        """Each node's distance along its route. Each pass doubles the steps that are added up."""
        own = np.arange(len(before))
        before = np.where(before < 0, own, before)
        metres = self._metres[before, own]
        while (before != before[before]).any():
            metres, before = metres + metres[before], before[before]
        return np.asarray(metres)


def _edges(network: Network, places: Spots) -> tuple[Ints, Floats, Floats, Ints]:
    """The stretches of road between nodes, their minutes and metres, and the node of each place."""
    segments, links = network.segments, network.links
    cuts = Spots.joined(links.here, links.there, places)
    vertices, every = len(segments.degrees), np.arange(len(segments))
    cut_nodes = vertices + np.arange(len(cuts))
    # Each segment's start, its cuts in order, and its end.
    segment = np.concatenate([every, cuts.segment, every])
    along = np.concatenate([np.zeros(len(every)), cuts.along, np.ones(len(every))])
    node = np.concatenate([segments.nodes[:, 0], cut_nodes, segments.nodes[:, 1]])
    order = np.lexsort([along, segment])
    segment, along, node = segment[order], along[order], node[order]
    step = np.flatnonzero(segment[1:] == segment[:-1])
    start, end = node[step], node[step + 1]
    metres = (along[step + 1] - along[step]) * segments.lengths[segment[step]]
    minutes = metres * network.pace[segment[step]]

    # A vertex where a road only bends needs no node.
    bends = np.concatenate([segments.degrees == 2, np.zeros(len(cuts), dtype=bool)])
    first = np.flatnonzero(np.r_[True, (start[1:] != end[:-1]) | ~bends[start[1:]]])
    stretches = np.column_stack([start[first], end[np.r_[first[1:], len(end)] - 1]])
    joins = cut_nodes[: 2 * len(links)].reshape(2, -1).T
    used, ends = np.unique(np.concatenate([stretches, joins]), return_inverse=True)
    return (
        ends.reshape(-1, 2),
        np.r_[np.add.reduceat(minutes, first), links.gap * network.pace[links.here.segment]],
        np.r_[np.add.reduceat(metres, first), links.gap],
        np.searchsorted(used, cut_nodes[2 * len(links) :]),
    )


def _graph(
    ends: Ints, minutes: Floats, metres: Floats, size: int
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Both ways. Of two roads between the same nodes the faster stays: SciPy would add them up."""
    low, high = np.sort(ends, axis=1).T
    order = np.lexsort([metres, minutes])
    kept = order[np.unique((low * size + high)[order], return_index=True)[1]]
    kept = kept[low[kept] != high[kept]]
    pairs = np.r_[low[kept], high[kept]], np.r_[high[kept], low[kept]]
    times, lengths = (np.tile(values[kept], 2) for values in (minutes, metres))
    return sparse.csr_array((times, pairs), (size, size)), sparse.csr_array(
        (lengths, pairs), (size, size)
    )
