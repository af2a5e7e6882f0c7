"""TreeSHAP for the predictors, at a place that is taken as known.

XGBoost's own TreeSHAP treats the coordinates as players too. It then gives them half of any effect
that varies over the map, which is the very thing that a predictor's SHAP map should show. Here a
row only reaches the leaves of its own place, and the predictors share out the rest.
"""

import json
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .trees import Trees, single_precision

_LEAF_ROWS_AT_ONCE = 200_000
_NO_COLUMN = -1


@dataclass(frozen=True)
class _Nodes:
    """The nodes of all the trees, end to end. A root is its own parent."""

    parent: Ints
    is_left: Bools
    is_leaf: Bools
    column: Ints
    value: Floats
    """A leaf's value, or a split's threshold."""
    cover: Floats
    gaps_go_left: Bools
    right_categories: dict[int, list[int]]

    @classmethod
    def read(cls, trees: Trees) -> "_Nodes":
        model = json.loads(trees.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        sizes = [len(tree["parents"]) for tree in model["trees"]]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(key: str, kind: type) -> np.ndarray:
            return np.array([item for tree in model["trees"] for item in tree[key]], dtype=kind)

        offset, left = np.repeat(roots, sizes), joined("left_children", int)
        parent = joined("parents", int) + offset
        parent[roots] = roots
        categories = {
            root + node: tree["categories"][start : start + size]
            for root, tree in zip(roots, model["trees"], strict=True)
            for node, start, size in zip(
                *(tree[f"categories_{key}"] for key in ("nodes", "segments", "sizes")), strict=True
            )
        }
        return cls(
            parent=parent,
            is_left=(left + offset)[parent] == np.arange(len(parent)),
            is_leaf=left < 0,
            column=joined("split_indices", int),
            value=joined("split_conditions", np.float32),
            cover=joined("sum_hessian", float),
            gaps_go_left=joined("default_left", bool),
            right_categories=categories,
        )

    def paths(self) -> Ints:
        """One line for each level above the leaves, and one column for each leaf."""
        levels = [np.flatnonzero(self.is_leaf)]
        while ((above := self.parent[levels[-1]]) != self.parent[above]).any():
            levels.append(above)
        return np.array(levels)

    def followed(self, X: Floats) -> Bools:
        """For each node and row, whether the row would go from the node's parent to the node."""
        values = X.T[self.column]
        left = values < self.value[:, None]
        for node, categories in self.right_categories.items():
            left[node] = ~np.isin(values[node], categories)
        left = np.where(np.isnan(values), self.gaps_go_left[:, None], left)
        is_root = self.parent == np.arange(len(self.parent))
        return np.asarray((left[self.parent] == self.is_left[:, None]) | is_root[:, None])


def contributions_at_place(trees: Trees, inputs: Floats, count: int) -> Floats:
    """One column for each of the first `count` inputs, then the baseline at the row's place."""
    nodes = _Nodes.read(trees)
    paths = nodes.paths()
    parents = nodes.parent[paths]
    columns = np.where(parents == paths, _NO_COLUMN, nodes.column[parents])
    of_place = columns >= count
    columns[of_place] = _NO_COLUMN
    # All of a path's splits on one predictor are gathered at the first of them.
    alike = (columns[:, None] == columns) & (columns != _NO_COLUMN)
    gathers = alike & (alike.argmax(axis=1) == np.arange(len(paths))[:, None])[:, None]
    shares = np.where(gathers, nodes.cover[paths] / nodes.cover[parents], 1).prod(axis=1)
    leaf_values = trees.unit * nodes.value[paths[0]].astype(float)

    values = np.zeros((len(inputs), count + 1))
    step = max(_LEAF_ROWS_AT_ONCE // paths.shape[1], 1)
    for start in range(0, len(inputs), step):
        block = values[start : start + step]
        strays = ~nodes.followed(single_precision(inputs[start : start + step]))[paths]
        leaf, row = np.nonzero(~(strays & of_place[:, :, None]).any(axis=0))
        passes = ~(gathers[..., None] & strays).any(axis=1)
        credit = leaf_values[leaf] * _shapley(shares[:, leaf], passes[:, leaf, row])
        cell = row * (count + 1) + np.maximum(columns, 0)[:, leaf]
        block += np.bincount(cell.ravel(), credit.ravel(), block.size).reshape(block.shape)
        block[:, -1] = np.bincount(row, (leaf_values * shares.prod(axis=0))[leaf], len(block))
    values[:, -1] += trees.mean
    return values


def _shapley(shares: Floats, passes: Bools) -> Floats:
    """Shapley values of reaching a leaf, with one line for each player.

    A player that is known lets the row pass or not; one that is unknown lets its share pass. The
    mean over all orders is the integral of a polynomial, which a few Gauss points give exactly.
    """
    change, total = passes - shares, np.zeros_like(shares)
    for point, weight in zip(*np.polynomial.legendre.leggauss((len(shares) + 1) // 2), strict=True):
        factors = shares + (point + 1) / 2 * change
        total += weight / 2 * factors.prod(axis=0) / factors
    return total * change
