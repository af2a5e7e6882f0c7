"""Neighbour graphs. A graph is a sparse n-by-n array with a 1 where the column is a neighbour of
the row. No feature is its own neighbour, and all but the k-nearest graph are symmetric."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay, KDTree, QhullError

from ..protocol.errors import Refusal
from ..protocol.text import tr
from .arrays import Bools, Floats, Ints, Objects
from .progress import SILENT, Progress

Graph: TypeAlias = sparse.csr_array

MAX_LINKS = 30_000_000


def from_pairs(first: Ints, second: Ints, rows: int) -> Graph:
    """The symmetric graph of these pairs. Repeats, and pairs of a row with itself, are dropped."""
    differ = first != second
    ends = np.r_[first[differ], second[differ]], np.r_[second[differ], first[differ]]
    graph = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(rows, rows))
    graph.data[:] = 1
    return graph


def symmetric(graph: Graph) -> Graph:
    """With a link both ways wherever there is one either way."""
    first, second = graph.nonzero()
    return from_pairs(first, second, graph.shape[0])


def pairs(graph: Graph) -> tuple[Ints, Ints]:
    """Each link of a symmetric graph once, the lower row first."""
    upper = sparse.triu(graph, format="coo")
    return upper.row.astype(np.int64), upper.col.astype(np.int64)


def neighbour_counts(graph: Graph) -> Ints:
    return np.diff(graph.indptr)


def islands(graph: Graph) -> Bools:
    return np.asarray(neighbour_counts(graph) == 0)


def row_standardised(graph: Graph) -> Graph:
    """Weights that average over each feature's neighbours. An island's row stays empty."""
    counts = neighbour_counts(graph)
    weights = 1 / np.repeat(counts, counts)
    return sparse.csr_array((weights, graph.indices, graph.indptr), shape=graph.shape)


def k_nearest(xy: Floats, k: int = 8) -> Graph:
    """The k nearest other features, or all the others where there are fewer."""
    rows = len(xy)
    k = min(k, rows - 1)
    _refuse_too_many(rows * k)
    distances, found = KDTree(xy).query(xy, list(range(1, k + 2)))
    crowded = np.flatnonzero(distances[:, -1] == 0)
    found[crowded] = crowded[_rings(xy[crowded], k + 1)]
    others = found[found != np.arange(rows)[:, None]]
    graph = sparse.csr_array((np.ones(rows * k), others, np.arange(rows + 1) * k), (rows, rows))
    graph.sort_indices()
    return graph


def _rings(xy: Floats, count: int) -> Ints:
    """Each point and those after it, in a shuffled ring of its stack.

    The tree would give a whole stack the same few neighbours, whose values would then pass for a
    cluster. Rows are shuffled because equal values stand together in their canonical order.
    """
    stack = np.unique(xy, axis=0, return_inverse=True)[1]
    order = np.lexsort((np.random.default_rng(0).permutation(len(xy)), stack))
    start, size = np.searchsorted(stack[order], stack), np.bincount(stack)[stack]
    steps = (np.argsort(order) - start)[:, None] + np.arange(count)
    places: Ints = np.asarray(start[:, None] + steps % size[:, None], dtype=np.int64)
    return order[places]


def distance_band(xy: Floats, distance: float) -> Graph:
    tree = KDTree(xy)
    _refuse_too_many(int(tree.count_neighbors(tree, distance)) - len(xy))
    first, second = tree.query_pairs(distance, output_type="ndarray").T
    return from_pairs(first, second, len(xy))


def smallest_band(xy: Floats) -> float:
    """The least whole distance that gives every feature a neighbour."""
    return float(np.floor(KDTree(xy).query(xy, 2)[0][:, 1].max()) + 1)


def delaunay(xy: Floats) -> Graph:
    """Always connected. One point of a stack stands in the triangulation, and the others are
    linked to it and to its neighbours."""
    places, leaders, place_of = np.unique(xy, axis=0, return_index=True, return_inverse=True)
    first, second = _triangle_sides(places)
    between_places = from_pairs(first, second, len(places)) + sparse.eye_array(len(places))
    row, place = between_places.tocsr()[place_of].nonzero()
    return from_pairs(row, leaders[place], len(xy))


def _triangle_sides(places: Floats) -> tuple[Ints, Ints]:
    try:
        mesh = Delaunay(places - places.mean(axis=0))
    except QhullError:
        # Fewer than three places, or all on one line.
        along = np.argsort(places[:, np.ptp(places, axis=0).argmax()], kind="stable")
        return along[:-1], along[1:]
    # Qhull leaves out a point that all but coincides with another, and names that other.
    left_out, _, twin = mesh.coplanar.T
    corners = mesh.simplices
    return np.r_[corners.ravel(), left_out], np.r_[np.roll(corners, 1, axis=1).ravel(), twin]


def contiguity(polygons: Objects, *, rook: bool = False) -> Graph:
    """Polygons that touch (queen) or share a stretch of border (rook), across hairline gaps."""
    from .contiguity import touching_pairs

    return from_pairs(*touching_pairs(polygons, rook=rook), len(polygons))


def parts(graph: Graph) -> Ints:
    """The number of each feature's connected part."""
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


@dataclass(frozen=True)
class Bridge:
    """A link added to a part. `row` is on the smaller side, which has `size` features."""

    row: int
    other: int
    size: int
    distance: float


def link_parts(
    graph: Graph, xy: Floats, polygons: Objects | None = None
) -> tuple[Graph, list[Bridge]]:
    """A connected, symmetric graph: each part is linked to the nearest by one link."""
    graph = symmetric(graph)
    part = parts(graph)
    if part.max() == 0:
        return graph, []
    first, second = pairs(delaunay(xy))
    crossing = part[first] != part[second]
    first, second = first[crossing], second[crossing]
    if polygons is None:
        gaps = np.hypot(*(xy[first] - xy[second]).T)
    else:
        import shapely

        gaps = shapely.distance(polygons[first], polygons[second])

    sizes = np.bincount(part)
    joined = _Unions(len(sizes))
    bridges = []
    for link in np.argsort(gaps, kind="stable"):
        row, other = sorted((int(first[link]), int(second[link])), key=lambda end: sizes[part[end]])
        if joined.merge(int(part[row]), int(part[other])):
            bridges.append(Bridge(row, other, int(sizes[part[row]]), float(gaps[link])))
    ends = np.array([(bridge.row, bridge.other) for bridge in bridges])
    return graph + from_pairs(ends[:, 0], ends[:, 1], len(xy)), bridges


class _Unions:
    def __init__(self, count: int) -> None:
        self._parent = list(range(count))

    def _root(self, item: int) -> int:
        while self._parent[item] != item:
            self._parent[item] = self._parent[self._parent[item]]
            item = self._parent[item]
        return item

    def merge(self, first: int, second: int) -> bool:
        first, second = self._root(first), self._root(second)
        self._parent[first] = second
        return first != second


@dataclass(frozen=True)
class Neighbourhood:
    """The user's choice of neighbours. A `distance` of 0 is the least that leaves no island."""

    kind: str = "automatic"  # or "nearest", "queen", "rook", "band", "delaunay"
    count: int = 8
    distance: float = 0.0

    def build(
        self,
        xy: Floats,
        polygons: Objects | None = None,
        *,
        for_points: str = "nearest",
        progress: Progress = SILENT,
    ) -> Graph:
        """Automatic means queen for polygons that touch, and otherwise `for_points`."""
        kind = self.kind
        if kind == "automatic" and polygons is not None:
            graph = contiguity(polygons)
            if islands(graph).mean() <= 0.5:
                progress.log(tr("Neighbours are polygons that touch (queen contiguity)."))
                return graph
            progress.log(tr("Most polygons touch no other, so their centres are used."))
        if kind == "automatic":
            kind = for_points
        graph, description = self._build(kind, xy, polygons)
        if graph.nnz == 0:
            raise Refusal(
                tr("No feature has a neighbour. Choose k nearest neighbours, or a longer distance.")
            )
        progress.log(description)
        return graph

    def _build(self, kind: str, xy: Floats, polygons: Objects | None) -> tuple[Graph, str]:
        if kind == "nearest":
            k = min(self.count, len(xy) - 1)
            return k_nearest(xy, k), tr("Neighbours are the {k} nearest features.", k=k)
        if kind == "delaunay":
            return delaunay(xy), tr("Neighbours are joined by Delaunay triangles.")
        if kind == "band":
            distance = self.distance or smallest_band(xy)
            text = tr("Neighbours are features within {distance} m.", distance=f"{distance:,.0f}")
            return distance_band(xy, distance), text
        if polygons is None:
            raise Refusal(
                tr(
                    "Queen and rook neighbours need polygons, and this layer has points. "
                    "Choose automatic neighbours."
                )
            )
        if kind == "rook":
            text = tr("Neighbours are polygons that share a border (rook contiguity).")
            return contiguity(polygons, rook=True), text
        return contiguity(polygons), tr("Neighbours are polygons that touch (queen contiguity).")


def _refuse_too_many(links: int) -> None:
    if links > MAX_LINKS:
        raise Refusal(
            tr(
                "These neighbours would make {links} links, and the limit is {limit}. "
                "Choose fewer neighbours or a shorter distance.",
                links=f"{links:,}",
                limit=f"{MAX_LINKS:,}",
            )
        )
