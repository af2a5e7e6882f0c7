"""Exact path-dependent TreeSHAP, in one walk of each tree for a whole block of rows.

For a leaf, let z be the share of the training rows that pass its splits on one predictor, o be 1
if the explained row passes them, and f = z (1 - t) + o t. That predictor's Shapley value is the
leaf's value times the integral, over t from 0 to 1, of (o - z) / f times the product of every
predictor's f. This is a polynomial, so a few Gauss-Legendre points give it exactly, and leaves
below one branch share their work.
"""

from functools import partial

import numpy as np
from numba import njit

from ..arrays import Floats, Ints
from ..parallel import fan_out
from ..progress import SILENT, Progress
from .trees import LEAF, Nodes

_BLOCK = 128


def explain(
    trees: Nodes, X: Floats, owner: Ints, predictors: int, progress: Progress = SILENT
) -> Floats:
    """`owner` gives each column's predictor. The columns of one predictor act as one player."""
    return _shares(trees, X, owner, (predictors, 1), progress)[:, :, 0]


def interactions(
    trees: Nodes, X: Floats, owner: Ints, predictors: int, progress: Progress = SILENT
) -> Floats:
    """SHAP interaction values: rows x predictors x predictors, main effects on the diagonal."""
    shares = _shares(trees, X, owner, (predictors, predictors), progress)
    diagonal = np.eye(predictors)
    pairs = (shares + shares.transpose(0, 2, 1)) / 2 * (1 - diagonal)
    return np.asarray(pairs + (shares - pairs.sum(axis=2, keepdims=True)) * diagonal)


def _shares(
    trees: Nodes, X: Floats, owner: Ints, shape: tuple[int, int], progress: Progress
) -> Floats:
    levels = _levels(trees)
    degree = max(1, min(shape[0], levels.max()))
    points, weights = np.polynomial.legendre.leggauss((degree + 1) // 2)
    work = partial(_block, trees, levels, owner, (points + 1) / 2, weights / 2, shape)
    return np.concatenate(fan_out(work, np.split(X, range(_BLOCK, len(X), _BLOCK)), progress))


def _block(
    trees: Nodes,
    levels: Ints,
    owner: Ints,
    points: Floats,
    weights: Floats,
    shape: tuple[int, int],
    X: Floats,
) -> Floats:
    out = np.zeros((*shape, len(X)))
    _walk(trees, levels, np.ascontiguousarray(X.T), owner, points, weights, shape[1] > 1, out)
    return out.transpose(2, 0, 1) / len(trees.roots)


@njit(cache=True, nogil=True)
def _levels(trees: Nodes) -> Ints:
    levels = np.zeros(len(trees.column), dtype=np.int64)
    for node in range(len(levels)):
        if trees.column[node] != LEAF:
            levels[node + 1] = levels[trees.right[node]] = levels[node] + 1
    return levels


@njit(cache=True, nogil=True, error_model="numpy")
def _walk(
    trees: Nodes,
    levels: Ints,
    X: Floats,
    owner: Ints,
    points: Floats,
    weights: Floats,
    pairs: bool,
    out: Floats,
) -> None:
    """Arrays indexed by level describe the path from the root to the current node."""
    height, rows = levels.max() + 1, X.shape[1]
    path, player = np.zeros(height, dtype=np.int64), np.zeros(height, dtype=np.int64)
    share, passes = np.ones(height), np.ones((height, rows))
    product = np.ones((height, len(points), rows))
    step, below = np.zeros_like(product), np.zeros_like(product)
    for node in range(len(levels)):
        level = levels[node]
        path[level] = node
        if level == 0:
            continue
        parent = path[level - 1]
        column, threshold = trees.column[parent], trees.threshold[parent]
        player[level] = owner[column]
        earlier = level - 1
        while earlier > 0 and player[earlier] != player[level]:
            earlier -= 1
        share[level] = share[earlier] * trees.cover[node] / trees.cover[parent]
        for row in range(rows):
            follows = (X[column, row] <= threshold) == (node == parent + 1)
            passes[level, row] = passes[earlier, row] * follows
        if trees.column[node] != LEAF:
            _descend(level, earlier, share, passes, points, product, step)
            continue
        if pairs:
            _descend(level, earlier, share, passes, points, product, step)
            for q in range(len(points)):
                for row in range(rows):
                    below[level, q, row] = trees.value[node] * weights[q] * product[level, q, row]
        else:
            credit = out[player[level], 0]
            worth = trees.value[node]
            _leaf(level, earlier, share, passes, points, weights, worth, product, below, credit)
        next_level = max(1, levels[node + 1]) if node + 1 < len(levels) else 1
        for finished in range(level if pairs else level - 1, next_level - 1, -1):
            _ascend(finished, player, step, below, pairs, out)


@njit(cache=True, inline="always")
def _changes(old: float, new: float, t: float) -> tuple[float, float, float, float, float]:
    """As a split takes a predictor's share from `old` to `new`: the ratio of its f for a row that
    was out, is leaving or stays in; and for the last two, the change in (o - z) / f."""
    old_f, new_f = old * (1 - t) + t, new * (1 - t) + t
    before = (1 - old) / old_f
    ratios = new / old, new * (1 - t) / old_f, new_f / old_f
    return ratios[0], ratios[1], ratios[2], -1 / (1 - t) - before, (1 - new) / new_f - before


@njit(cache=True, inline="always")
def _leaf(
    level: int,
    earlier: int,
    share: Floats,
    passes: Floats,
    points: Floats,
    weights: Floats,
    worth: float,
    product: Floats,
    below: Floats,
    credit: Floats,
) -> None:
    """`_descend` and `_ascend` in one pass, since half of all nodes are leaves."""
    was, now = passes[earlier], passes[level]
    for q in range(len(points)):
        out, leaving, staying, left, stayed = _changes(share[earlier], share[level], points[q])
        above, total, weight = product[level - 1, q], below[level - 1, q], worth * weights[q]
        for row in range(len(now)):
            ratio = staying if now[row] else leaving if was[row] else out
            value = weight * above[row] * ratio
            total[row] += value
            credit[row] += value * (stayed if now[row] else left * was[row])


@njit(cache=True, inline="always")
def _descend(
    level: int,
    earlier: int,
    share: Floats,
    passes: Floats,
    points: Floats,
    product: Floats,
    step: Floats,
) -> None:
    """Replace the predictor's f from its `earlier` split, and note the change in (o - z) / f."""
    was, now = passes[earlier], passes[level]
    for q in range(len(points)):
        out, leaving, staying, left, stayed = _changes(share[earlier], share[level], points[q])
        above, here, change = product[level - 1, q], product[level, q], step[level, q]
        for row in range(len(now)):
            here[row] = above[row] * (staying if now[row] else leaving if was[row] else out)
            change[row] = stayed if now[row] else left * was[row]


@njit(cache=True, inline="always")
def _ascend(
    level: int, player: Ints, step: Floats, below: Floats, pairs: bool, out: Floats
) -> None:
    """Credit a finished branch to its predictor, and hand its leaves up to the parent."""
    own, rows = player[level], below.shape[2]
    slot = own if pairs else 0
    for q in range(below.shape[1]):
        for row in range(rows):
            out[own, slot, row] += below[level, q, row] * step[level, q, row]
        for above in range(1, level if pairs else 0):
            other = player[above]
            for row in range(rows if other != own else 0):
                out[own, other, row] += (
                    below[level, q, row] * step[level, q, row] * step[above, q, row]
                )
        for row in range(rows):
            below[level - 1, q, row] += below[level, q, row]
        for row in range(rows):
            below[level, q, row] = 0.0
