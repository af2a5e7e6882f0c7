"""A k-d tree of the points, flattened for the compiled loops."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats, Ints
from . import loops

LEAF_SIZE = 8


@dataclass(frozen=True)
class Tree:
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
    return Tree(order, ordered, cells, loops.enclosing_discs(ordered, cells))
