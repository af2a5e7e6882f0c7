"""Tune a forest, explain it, and test how firm the explanation is."""

from dataclasses import dataclass, replace

import numpy as np

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Bools, Floats, Ints
from ...stats.explanation import Explanation
from ...stats.folds import splits
from ...stats.forest.model import MOST_DRAWS, Forest, ForestShape, fit_forest, out_of_bag
from ...stats.forest.tuning import Grid, Search, search
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from ...stats.scores import Scores, score

# The checks need ranks and means only, which small forests and samples of rows give.
CHECK_TREES = 100
CHECK_ROWS = 256
_SHUFFLES = 5


@dataclass(frozen=True)
class Study:
    """`bootstrap_ranks` is refits x predictors, 1 the most important.

    `shuffle_loss` is folds x predictors: the rise in held-out RMSE when a predictor is shuffled.
    `interaction` is predictors x predictors: the mean absolute SHAP interaction value.
    """

    search: Search
    forest: Forest
    predicted: Floats
    explanation: Explanation
    training: Scores
    out_of_bag: Scores
    held_out: Scores
    interaction: Floats
    bootstrap_ranks: Ints
    shuffle_loss: Floats


def study_forest(
    X: Floats,
    y: Floats,
    categorical: Bools,
    folds: Ints,
    *,
    grid: Grid,
    bootstraps: int,
    seed: int,
    progress: Progress = SILENT,
) -> Study:
    grid = _adapted(grid, len(y) - int(np.bincount(folds).max()), progress)
    if len(y) > MOST_DRAWS:
        progress.log(tr("Each tree is grown on {count} rows, drawn at random.", count=MOST_DRAWS))
    stage = progress.part(0, 0.65, tr("Tuning the forest"))
    found = search(X, y, categorical, folds, grid=grid, seed=seed, progress=stage)

    stage = progress.part(0.65, 0.8, tr("Calculating SHAP values"))
    forest = fit_forest(X, y, categorical, found.best, seed)
    predicted, unseen = forest.predict(X), out_of_bag(forest, X, seed)
    if np.ptp(predicted) == 0:
        raise Refusal(
            tr("The predictors vary too little for a tree to split. Choose other predictors.")
        )
    explanation = Explanation(forest.base, forest.contributions(X, stage.part(0, 0.7)))
    sample = X[_sample(len(y), seed)]
    interaction = np.abs(forest.interactions(sample, stage.part(0.7, 1))).mean(axis=0)

    stage = progress.part(0.8, 1, tr("Checking the ranking of the predictors"))
    small = replace(found.best, trees=min(found.best.trees, CHECK_TREES))
    known = np.isfinite(unseen)
    return Study(
        search=found,
        forest=forest,
        predicted=predicted,
        explanation=explanation,
        training=score(y, predicted),
        out_of_bag=score(y[known], unseen[known]),
        held_out=score(y, found.held_out),
        interaction=interaction,
        bootstrap_ranks=_ranks(X, y, categorical, small, bootstraps, seed, stage.part(0, 0.8)),
        shuffle_loss=_shuffle_loss(X, y, categorical, small, folds, seed, stage.part(0.8, 1)),
    )


def _adapted(grid: Grid, training_rows: int, progress: Progress) -> Grid:
    adapted = grid.for_rows(training_rows)
    if adapted != grid:
        progress.log(
            tr(
                "With so few rows, leaves of at most {size} rows are tried.",
                size=max(adapted.leaf),
            )
        )
    return adapted


def _sample(rows: int, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(rows)[:CHECK_ROWS]


def _ranks(
    X: Floats,
    y: Floats,
    categorical: Bools,
    settings: ForestShape,
    count: int,
    seed: int,
    progress: Progress,
) -> Ints:
    sample = X[_sample(len(y), seed)]

    def refit(number: int) -> Ints:
        rows = np.random.default_rng([seed, 2, number]).integers(len(y), size=len(y))
        forest = fit_forest(X[rows], y[rows], categorical, settings, seed + 1 + number)
        return np.argsort(np.argsort(-np.abs(forest.contributions(sample)).mean(axis=0))) + 1

    return np.array(fan_out(refit, range(count), progress), dtype=int).reshape(count, X.shape[1])


def _shuffle_loss(
    X: Floats,
    y: Floats,
    categorical: Bools,
    settings: ForestShape,
    folds: Ints,
    seed: int,
    progress: Progress,
) -> Floats:
    def one_fold(split: tuple[Ints, Ints]) -> list[float]:
        train, test = split
        rng = np.random.default_rng([seed, 3])
        forest = fit_forest(X[train], y[train], categorical, settings, seed)
        test = np.tile(rng.permutation(test)[: 4 * CHECK_ROWS], _SHUFFLES)
        intact = score(y[test], forest.predict(X[test])).rmse
        losses = []
        for column in range(X.shape[1]):
            shuffled = X[test]
            shuffled[:, column] = rng.permutation(shuffled[:, column])
            losses.append(score(y[test], forest.predict(shuffled)).rmse - intact)
        return losses

    return np.array(fan_out(one_fold, list(splits(folds)), progress))
