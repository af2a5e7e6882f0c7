"""The search over 144 forests, at the cost of twelve.

A smaller forest is the start of a larger one, and a shallow tree is a deep one cut short. So one
fit for each leaf size and share of columns scores every number of trees and every depth.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..folds import splits
from ..parallel import fan_out
from ..progress import SILENT, Progress
from .model import ForestShape, fit_forest, largest_leaf
from .trees import UNLIMITED, sum_predictions

# Mean errors this close to the lowest count as a tie: another seed would move them further.
TIE = 1e-3


@dataclass(frozen=True)
class Grid:
    """Each list runs from the simplest value to the most complex."""

    trees: tuple[int, ...] = (300, 600, 1000)
    depth: tuple[int, ...] = (6, 9, 12, 0)
    leaf: tuple[int, ...] = (10, 6, 4, 2)
    share: tuple[float, ...] = (0, 0.5, 0.75)

    def fixing(self, **settings: Any) -> "Grid":
        """With only the given value of each setting that is named."""
        return replace(self, **{name: (value,) for name, value in settings.items()})

    @property
    def candidates(self) -> list[ForestShape]:
        values = product(self.trees, self.depth, self.leaf, self.share)
        return [ForestShape(*combination) for combination in values]

    def for_rows(self, training_rows: int) -> "Grid":
        """Without the leaf sizes that would leave most trees with no split."""
        fitting = tuple(leaf for leaf in self.leaf if leaf <= largest_leaf(training_rows))
        return replace(self, leaf=fitting or (largest_leaf(training_rows),))


@dataclass(frozen=True)
class Search:
    """`fold_rmse` is candidates x folds.

    `held_out` predicts each fold with the candidate that the other folds choose.
    """

    candidates: list[ForestShape]
    fold_rmse: Floats
    best: ForestShape
    held_out: Floats


def search(
    X: Floats,
    y: Floats,
    categorical: Bools,
    folds: Ints,
    *,
    grid: Grid,
    seed: int,
    progress: Progress = SILENT,
) -> Search:
    parts = list(splits(folds))
    families = list(product(range(len(grid.leaf)), range(len(grid.share)), parts))
    scored = fan_out(partial(_family, X, y, categorical, grid, seed), families, progress)
    predicted = np.empty((*map(len, (grid.trees, grid.depth, grid.leaf, grid.share)), len(y)))
    for (leaf, share, (_, test)), means in zip(families, scored, strict=True):
        predicted[:, :, leaf, share][:, :, test] = means
    by_candidate = predicted.reshape(-1, len(y))
    fold_rmse = np.column_stack(
        [np.sqrt(np.mean((by_candidate[:, test] - y[test]) ** 2, axis=1)) for _, test in parts]
    )
    held_out = np.empty(len(y))
    for fold, (_, test) in enumerate(parts):
        held_out[test] = by_candidate[simplest_best(np.delete(fold_rmse, fold, axis=1)), test]
    return Search(grid.candidates, fold_rmse, grid.candidates[simplest_best(fold_rmse)], held_out)


def _family(
    X: Floats,
    y: Floats,
    categorical: Bools,
    grid: Grid,
    seed: int,
    job: tuple[int, int, tuple[Ints, Ints]],
) -> Floats:
    """Numbers of trees x depths x test rows, from one fit."""
    leaf, share, (train, test) = job
    largest = ForestShape(grid.trees[-1], grid.depth[-1], grid.leaf[leaf], grid.share[share])
    forest = fit_forest(X[train], y[train], categorical, largest, seed)
    design, nodes = forest.design(X[test]), forest.trees.nodes
    depths = np.array([depth or UNLIMITED for depth in grid.depth])
    sums = [
        sum_predictions(nodes, nodes.roots[first:last], design, depths)
        for first, last in pairwise((0, *grid.trees))
    ]
    return np.asarray(np.cumsum(sums, axis=0) / np.array(grid.trees)[:, None, None])


def simplest_best(fold_rmse: Floats) -> int:
    mean = fold_rmse.mean(axis=1)
    return int(np.argmax(mean <= mean.min() * (1 + TIE)))
