"""Kernel-weighted sums around each place: the one operation that every local fit is made of."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..kernels import Kernel, distances, just_beyond, kernel_weights, squared_distances
from ..parallel import by_rows, in_threads
from . import loops
from .anchors import Anchors, choose_anchors
from .listing import Rows, joined, list_rows
from .loops import Weights
from .tree import Tree, build_tree

# With grouped weights, a cell whose radius is under this share of the bandwidth is not opened.
ROUGH, FINE = 0.15, 0.11
# Grouped sums are made only at anchors, of which a kernel takes in at least this many.
ROUGH_ANCHORS, FINE_ANCHORS = 40, 120
# Past this many neighbours, a large layer's adaptive distances come from a thinned copy of it.
LISTED_NEIGHBOURS = 256
FIRST_LISTED = 2 * ROUGH_ANCHORS
FEWEST_IN_BLOCK, PLACES_IN_BLOCK = 256, 576
# Two searches run at once, and a third thread only slows a short listing for one of them.
FEWEST_TO_SHARE = 2000
STORE_BYTES = 400_000_000


def row_blocks(count: int) -> list[slice]:
    """Of equal size, and in pairs, so that no core waits for another."""
    pairs = math.ceil(count / PLACES_IN_BLOCK / 2)
    size = max(FEWEST_IN_BLOCK, math.ceil(count / max(2 * pairs, 1)))
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True)
class _View:
    """The places at which sums are made. They are the anchors, if there are any."""

    space: "Space"
    anchors: Anchors | None = None

    @property
    def triangles(self) -> tuple[Ints, Floats]:
        if self.anchors is None:
            return np.empty((0, 3), np.uint32), np.empty((0, 3), np.float32)
        return self.anchors.corners, self.anchors.shares

    def everywhere(self, sums: Floats) -> Floats:
        if self.anchors is None:
            return sums
        out = np.empty((len(self.anchors.corners), *sums.shape[1:]))
        loops.interpolate(*self.triangles, sums, out)
        return out


class Space:
    """The points with their kernel, seen from `places`: by default, from the points themselves.

    Unless `exact`, wide bandwidths use grouped weights, whose cost does not grow with their width.
    """

    def __init__(
        self,
        xy: Floats,
        *,
        kernel: Kernel,
        adaptive: bool,
        exact: bool,
        places: Floats | None = None,
        tree: Tree | None = None,
        listed: int = LISTED_NEIGHBOURS,
    ) -> None:
        self._listed = listed
        self.xy, self.kernel, self.adaptive, self.exact = xy, kernel, adaptive, exact
        self.tree = tree or build_tree(xy)
        self.places = np.ascontiguousarray(xy if places is None else places, dtype=float)
        # Places that follow one another share neighbours, which then stay in the CPU's cache.
        self._visits = self.tree.order if places is None else np.arange(len(places))
        self._neighbours: dict[int, Floats] = {}
        self._views: dict[tuple[int, int], _View] = {}
        self._can_anchor = adaptive and places is None

    def seen_from(
        self, places: Floats, *, exact: bool | None = None, listed: int = LISTED_NEIGHBOURS
    ) -> "Space":
        return Space(
            self.xy,
            kernel=self.kernel,
            adaptive=self.adaptive,
            exact=self.exact if exact is None else exact,
            places=places,
            tree=self.tree,
            listed=listed,
        )

    def reach(self, bandwidth: float) -> Floats:
        """The bandwidth at each place, in metres."""
        if not self.adaptive:
            return np.full(len(self.places), float(bandwidth))
        return just_beyond(self.neighbour_distance(int(bandwidth)))

    def neighbour_distance(self, count: int) -> Floats:
        stride = 1
        while not self.exact and count > stride * self._listed:
            stride *= 4 if self._listed == LISTED_NEIGHBOURS else 2
        rank = round(count / stride)
        listed = self._neighbours_among(stride, rank)
        return listed[:, min(rank, listed.shape[1]) - 1].astype(float)

    def _neighbours_among(self, stride: int, rank: int) -> Floats:
        """Sorted distances to every `stride`-th point, at least as far as `rank`."""
        listed = self._neighbours.get(stride)
        xy = self.tree.xy[stride // 2 :: stride]
        if listed is None or listed.shape[1] < min(rank, len(xy)):
            # With room for the next few bandwidths of a search.
            width = min(LISTED_NEIGHBOURS, rank * 4 // 3) if rank > FIRST_LISTED else FIRST_LISTED
            listed = self._neighbours[stride] = self._list_neighbours(xy, width)
        return listed

    def typical_reach(self, bandwidth: float) -> float:
        """The median, in metres. A large layer is sampled."""
        return float(np.median(self._sampled.reach(bandwidth)))

    @cached_property
    def _sampled(self) -> "Space":
        step = len(self.xy) // 2000
        return self.seen_from(self.tree.xy[::step]) if step > 2 else self

    def median_counts(self, radii: Floats) -> Floats:
        """The points within each radius of a typical point, from a sample of a few hundred."""
        sample = self.tree.xy[:: max(1, len(self.xy) // 200)]
        squares = squared_distances(sample, self.xy)
        return np.array([np.median(np.sum(squares <= r * r, axis=1)) for r in radii]).round()

    def weights(self, bandwidth: float, *, rough: bool = False) -> Weights:
        """`rough` weights, for searches, are coarsely grouped even in an exact space."""
        view, coarseness = self._view(bandwidth, rough), self._coarseness(rough)
        at, reaches = view.space, self._reaches(view, bandwidth, None)
        parts = at._parts() if len(at.places) > FEWEST_TO_SHARE else [at._visits]
        listed = in_threads(lambda part: at._rows(part, reaches, coarseness), parts)
        rows = joined([block for blocks in listed for block in blocks])
        return Weights(self.tree, rows, *view.triangles, self.own(bandwidth, rough=rough))

    def own(self, bandwidth: float, *, rough: bool = False) -> Floats:
        """The weight of each point in its own sum: 1, or a little less between anchors."""
        view = self._view(bandwidth, rough)
        if view.anchors is None:
            return np.ones(len(self.places))
        reach = view.space.reach(bandwidth)[view.anchors.corners]
        weights = kernel_weights(view.anchors.distances, reach, self.kernel)
        return np.asarray(np.einsum("nc,nc->n", view.anchors.shares, weights))

    def sums(
        self, values: Floats, bandwidth: float, *, times: float | None = None, rough: bool = False
    ) -> Floats:
        """Weighted sums of `values`, without keeping the weights.

        With `times`, a second bandwidth, each weight is the product of the two kernels.
        """
        view, coarseness = (
            self._view(min(bandwidth, times or np.inf), rough),
            self._coarseness(rough),
        )
        at, reaches = view.space, self._reaches(view, bandwidth, times)
        moments = 3 * len(self.tree.links) if coarseness else 0
        table = np.empty((len(values) + moments, *values.shape[1:]))
        loops.fill_table(self.tree, np.ascontiguousarray(values), np.ones(len(values)), table)
        sums = np.empty((len(at.places), *values.shape[1:]))

        def add(part: Ints) -> None:
            for block in at._rows(part, reaches, coarseness):
                loops.sum_rows(block, table, sums)

        in_threads(add, at._parts())
        return view.everywhere(sums)

    def _view(self, bandwidth: float, rough: bool) -> _View:
        in_reach = ROUGH_ANCHORS if rough and not self.exact else FINE_ANCHORS
        if not (self._can_anchor and bandwidth >= 2 * in_reach) or (self.exact and not rough):
            return _View(self)
        key = 2 ** int(np.log2(min(bandwidth, len(self.xy)) / in_reach)), in_reach
        if key not in self._views:
            anchors = choose_anchors(self.xy, self.tree, *key)
            listed = FIRST_LISTED if rough else LISTED_NEIGHBOURS
            at = self.seen_from(self.xy[anchors.rows], listed=listed)
            if self.exact:
                at._neighbours[1] = self._neighbours_among(1, len(self.xy))[anchors.rows]
            self._views[key] = _View(at, anchors)
        return self._views[key]

    def _list_neighbours(self, xy: Floats, width: int) -> Floats:
        if self.exact:
            shape = len(self.places), len(xy)
            return by_rows(lambda rows: np.sort(distances(self.places[rows], xy)), shape)
        search, ranks = KDTree(xy), range(1, min(width, len(xy)) + 1)
        # Single precision rounds by less than the margin of `just_beyond`.
        listed = np.empty((len(self.places), len(ranks)), np.float32)

        def look_up(part: Ints) -> None:
            listed[part] = search.query(self.places[part], k=ranks)[0]

        in_threads(look_up, self._parts())
        return listed

    def _coarseness(self, rough: bool) -> float:
        return ROUGH if rough else 0.0 if self.exact else FINE

    def _reaches(self, view: _View, bandwidth: float, times: float | None) -> Floats:
        """At the places of `view`, which is that of the narrower bandwidth."""
        narrow, wide = sorted([bandwidth, times or np.inf])
        reach = view.space.reach(narrow)
        if times is None or wide == narrow:
            return np.column_stack([reach, reach if times else np.full_like(reach, np.inf)])
        far = self._view(wide, rough=False)
        other = far.everywhere(far.space.reach(wide))
        other = other if view.anchors is None else other[view.anchors.rows]
        return np.column_stack([reach, np.maximum(reach, other)])

    def _parts(self) -> list[Ints]:
        return [self._visits[rows] for rows in row_blocks(len(self._visits))]

    def _rows(self, part: Ints, reaches: Floats, coarseness: float) -> list[Rows]:
        return list_rows(self.tree, part, self.places, reaches, self.kernel, coarseness)


class WeightStore:
    """Rough weights by bandwidth, for any number of threads. The longest unused make room."""

    def __init__(self, space: Space) -> None:
        self._space, self._clock, self._keeping, self._bytes = space, itertools.count(), Lock(), 0
        self._kept: dict[float, Weights] = {}
        self._last_used: dict[float, int] = {}
        self._making: dict[float, Lock] = {}

    def get(self, bandwidth: float) -> Weights:
        self._last_used[bandwidth] = next(self._clock)
        if weights := self._kept.get(bandwidth):
            return weights
        with self._making.setdefault(bandwidth, Lock()):
            return self._kept.get(bandwidth) or self._make(bandwidth)

    def _make(self, bandwidth: float) -> Weights:
        weights = self._space.weights(bandwidth, rough=True)
        with self._keeping:
            while self._bytes > STORE_BYTES:
                oldest = min(self._kept, key=self._last_used.__getitem__)
                self._bytes -= self._kept.pop(oldest).nbytes
            self._kept[bandwidth] = weights
            self._bytes += weights.nbytes
        return weights
