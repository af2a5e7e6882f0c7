"""A k-d tree of the points, flattened for the compiled loops."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats, Ints
from .jit import compiled

LEAF_SIZE = 8


class Tree(NamedTuple):
    """Cells come before their children. Each covers one run of the points in `order`."""

    order: Ints
    xy: Floats  # in that order
    links: Ints  # first point, end of the points, and the next cell that is not inside this one
    discs: Floats  # centre and radius


def build_tree(xy: Floats) -> Tree:
    source = cKDTree(xy, leafsize=LEAF_SIZE, balanced_tree=False)
    order = source.indices.astype(np.int64)
    ordered = np.ascontiguousarray(xy[order], dtype=float)
    links: list[list[int]] = []

    def visit(node: Any) -> None:
        link = [node.start_idx, node.end_idx, 0]
        links.append(link)
        if node.lesser is not None:
            visit(node.lesser)
            visit(node.greater)
        link[2] = len(links)

    visit(source.tree)
    cells = np.array(links, dtype=np.int64)
    return Tree(order, ordered, cells, _enclosing_discs(ordered, cells))


@compiled
def _enclosing_discs(xy: Floats, links: Ints) -> Floats:
    """For each cell, the mean of its points and the distance from there to the farthest."""
    discs = np.zeros((len(links), 3))
    for cell in range(len(links)):
        points = range(links[cell, 0], links[cell, 1])
        easting = northing = square = 0.0
        for point in points:
            easting += xy[point, 0]
            northing += xy[point, 1]
        easting, northing = easting / len(points), northing / len(points)
        for point in points:
            square = max(square, (xy[point, 0] - easting) ** 2 + (xy[point, 1] - northing) ** 2)
        discs[cell, 0], discs[cell, 1], discs[cell, 2] = easting, northing, math.sqrt(square)
    return discs
