"""A sum over many neighbours changes slowly over the map, so few places need to work it out."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay, KDTree

from ..arrays import Floats, Ints
from .tree import Tree


@dataclass(frozen=True)
class Anchors:
    rows: Ints
    """The points that get sums of their own."""
    corners: Ints
    """For every point, three of those: its sum is linear within their triangle."""
    shares: Floats
    distances: Floats
    """From each point to its corners."""


def choose_anchors(xy: Floats, tree: Tree, stride: int, in_reach: int) -> Anchors:
    """Every `stride`-th point, for kernels that take in at least `in_reach` of those.

    A point that lies outside the triangles, or far from its corners, is an anchor too.
    """
    xy = xy - xy.mean(axis=0)
    regular = tree.order[stride // 2 :: stride]
    # Joggling lets Qhull through stacked and collinear points.
    mesh = Delaunay(xy[regular], qhull_options="QJ")
    triangle = np.empty(len(xy), dtype=int)
    triangle[tree.order] = mesh.find_simplex(xy[tree.order])
    corners = regular[mesh.simplices[triangle]]
    offsets = xy[corners] - xy[:, None]
    after, before = np.roll(offsets, -1, axis=1), np.roll(offsets, 1, axis=1)
    areas = np.abs(after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0])
    shares = areas / np.maximum(areas.sum(axis=1, keepdims=True), 1e-300)

    reach = np.zeros(len(xy))
    reach[regular] = KDTree(xy[regular]).query(xy[regular], k=[in_reach])[0][:, 0]
    blur = np.sum(shares * np.sum(offsets**2, axis=2), axis=1)
    spacing = np.pi / in_reach * reach[corners].min(axis=1) ** 2
    own = (triangle < 0) | (blur >= spacing) | (shares.sum(axis=1) < 0.5)
    own[regular] = True
    corners[own], shares[own] = np.flatnonzero(own)[:, None], 1 / 3

    rows = tree.order[own[tree.order]]
    column = np.empty(len(xy), dtype=np.int32)
    column[rows] = np.arange(len(rows))
    distances = np.linalg.norm(xy[corners] - xy[:, None], axis=2).astype(np.float32)
    return Anchors(rows, column[corners], shares.astype(np.float32), distances)
