"""A sum over many neighbours changes slowly over the map, so few places need to work it out."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, Delaunay, KDTree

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

    Where points lie outside the triangles, or far from their corners, ever more of them are added.
    """
    xy = xy - xy.mean(axis=0)
    regular = tree.order[stride // 2 :: stride]
    search, spacing, own = KDTree(xy[regular]), np.zeros(len(xy)), np.zeros(len(xy), dtype=bool)
    corners, shares = np.empty((len(xy), 3), dtype=int), np.empty((len(xy), 3))
    added, left = regular, tree.order
    while stride > 1 and len(left):
        own[added] = True
        spacing[added] = np.pi / in_reach * search.query(xy[added], k=[in_reach])[0][:, 0] ** 2
        left = left[~own[left]]
        corners[left], shares[left], blur = _triangles(xy, np.flatnonzero(own), left)
        left, stride = left[blur >= spacing[corners[left]].min(axis=1)], stride // 4
        added = np.r_[left[stride // 2 :: max(stride, 1)], _outermost(xy, left)]
    own[left] = True
    corners[own], shares[own] = np.flatnonzero(own)[:, None], 1 / 3

    rows = tree.order[own[tree.order]]
    column = np.empty(len(xy), dtype=np.uint32)
    column[rows] = np.arange(len(rows))
    distances = np.linalg.norm(xy[corners] - xy[:, None], axis=2).astype(np.float32)
    return Anchors(rows, column[corners], shares.astype(np.float32), distances)


def _triangles(xy: Floats, anchors: Ints, rows: Ints) -> tuple[Ints, Floats, Floats]:
    """Each row's corners, their shares, and its mean squared distance from them.

    That distance is infinite for a row in no triangle.
    """
    # Joggling lets Qhull through stacked and collinear points.
    mesh = Delaunay(xy[anchors], qhull_options="QJ")
    triangle = mesh.find_simplex(xy[rows])
    corners = anchors[mesh.simplices[triangle]]
    offsets = xy[corners] - xy[rows, None]
    after, before = np.roll(offsets, -1, axis=1), np.roll(offsets, 1, axis=1)
    areas = np.abs(after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0])
    shares = areas / np.maximum(areas.sum(axis=1, keepdims=True), 1e-300)
    blur = np.einsum("nc,nck,nck->n", shares, offsets, offsets)
    return corners, shares, np.where((triangle < 0) | (shares.sum(axis=1) < 0.5), np.inf, blur)


def _outermost(xy: Floats, rows: Ints) -> Ints:
    return rows[ConvexHull(xy[rows], qhull_options="QJ").vertices] if len(rows) > 3 else rows
