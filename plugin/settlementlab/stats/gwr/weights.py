"""Kernel-weighted sums around each place: the one operation that every local fit is made of."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..kernels import Kernel, distances, just_beyond, kernel_weights, squared_distances
from ..parallel import by_rows, in_threads, thread_count
from . import loops
from .anchors import Anchors, choose_anchors
from .tree import Tree, build_tree

# With grouped weights, a cell whose radius is under this share of the bandwidth is not opened.
ROUGH, FINE = 0.15, 0.11
# Grouped sums are made only at anchors, of which a kernel takes in at least this many.
ROUGH_ANCHORS, FINE_ANCHORS = 40, 120
# Past this many neighbours, a large layer's adaptive distances come from a thinned copy of it.
LISTED_NEIGHBOURS = 256
FIRST_LISTED = 2 * ROUGH_ANCHORS
FEWEST_IN_BLOCK, PLACES_IN_BLOCK = 256, 576
ROOM_IN_BLOCK = 1 << 19


def row_blocks(count: int) -> list[slice]:
    """Of equal size, and in pairs, so that no core waits for another."""
    pairs = math.ceil(count / PLACES_IN_BLOCK / 2)
    size = max(FEWEST_IN_BLOCK, math.ceil(count / max(2 * pairs, 1)))
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True)
class _Rows:
    """Sparse rows of weights. Columns past the points are the moments of the tree's cells."""

    places: Ints
    ends: Ints
    columns: Ints
    weights: Floats

    def add_to(self, sums: Floats, table: Floats) -> None:
        if sums.ndim == 1:
            loops.sum_vector(
                self.places, self.ends, self.columns, self.weights, table.ravel(), sums
            )
        else:
            loops.sum_table(self.places, self.ends, self.columns, self.weights, table, sums)


def as_table(values: Floats) -> Floats:
    return values.reshape(len(values), -1)


def _value_table(tree: Tree, values: Floats, grouped: bool, factors: Floats | None) -> Floats:
    columns = np.ascontiguousarray(as_table(values))
    table = np.empty((len(values) + 3 * len(tree.links) * grouped, columns.shape[1]), values.dtype)
    loops.gather(tree.order, columns, _or_ones(factors, len(values), values), table)
    if grouped and values.ndim == 1:
        loops.add_vector_moments(tree.xy, tree.links, tree.discs, table.ravel())
    elif grouped:
        loops.add_cell_moments(tree.xy, tree.links, tree.discs, table)
    return table


def _or_ones(factors: Floats | None, count: int, like: Floats) -> Floats:
    return np.ones(count, like.dtype) if factors is None else factors


@dataclass(frozen=True)
class _View:
    """The places at which sums are made. They are the anchors, if there are any."""

    space: "Space"
    anchors: Anchors | None = None

    def everywhere(
        self, sums: Floats, factors: Floats | None = None, out: Floats | None = None
    ) -> Floats:
        """`out` takes the result, and needs `factors`."""
        if self.anchors is None:
            out = sums if out is None else out
            return sums if factors is None else np.multiply(sums.T, factors, out=out.T).T
        corners, shares = self.anchors.corners, self.anchors.shares
        out = np.empty((len(corners), *sums.shape[1:]), sums.dtype) if out is None else out
        factors = _or_ones(factors, len(out), sums)
        loops.interpolate(corners, shares, as_table(sums), factors, as_table(out))
        return out


class Weights:
    """The weights of one bandwidth, kept for repeated use."""

    def __init__(
        self, tree: Tree, blocks: list[_Rows], grouped: bool, view: _View, own: Floats
    ) -> None:
        self._tree, self._blocks, self._grouped, self._view = tree, blocks, grouped, view
        self.own = own
        """The weight of each point in its own sum."""
        self._entries = sum(len(block.weights) for block in blocks)
        self.nbytes = own.nbytes + sum(b.weights.nbytes + b.columns.nbytes for b in blocks)

    def sums(
        self,
        values: Floats,
        before: Floats | None = None,
        after: Floats | None = None,
        out: Floats | None = None,
    ) -> Floats:
        """Each value is multiplied by its point's `before`, and each sum by its place's `after`."""
        table = _value_table(self._tree, values, self._grouped, before)
        sums = np.zeros((len(self._view.space.places), *values.shape[1:]), values.dtype)

        def add(blocks: list[_Rows]) -> None:
            for block in blocks:
                block.add_to(sums, table)

        # A short loop is over before a thread would wake.
        hands = thread_count() if self._entries * table.shape[1] > 400_000 else 1
        in_threads(add, [self._blocks[hand::hands] for hand in range(hands)])
        return self._view.everywhere(sums, after, out)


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
        self.places = np.asarray(xy if places is None else places, dtype=float)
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
        parts = in_threads(lambda part: at._rows(part, reaches, coarseness), at._parts())
        blocks = [block for part in parts for block in part]
        return Weights(self.tree, blocks, coarseness > 0, view, self.own(bandwidth, rough=rough))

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
        table = _value_table(self.tree, values, coarseness > 0, None)
        sums = np.zeros((len(at.places), *values.shape[1:]))

        def add(part: Ints) -> None:
            for block in at._rows(part, reaches, coarseness):
                block.add_to(sums, table)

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

    def _rows(self, part: Ints, reaches: Floats, coarseness: float) -> list[_Rows]:
        tree, blocks = self.tree, []
        room = ROOM_IN_BLOCK + len(self.xy)
        columns, weights = np.empty(room, np.uint32), np.empty(room)
        while len(part):
            ends = np.empty(len(part), np.int64)
            done = loops.list_weights(
                self.places[part],
                reaches[part],
                get_args(Kernel).index(self.kernel),
                coarseness,
                tree.xy,
                tree.links,
                tree.discs,
                ends,
                columns,
                weights,
            )
            used = slice(ends[done - 1])
            kept = weights[used].astype(np.float32 if coarseness else float)
            blocks.append(_Rows(part[:done], ends[:done], columns[used].copy(), kept))
            part = part[done:]
        return blocks
