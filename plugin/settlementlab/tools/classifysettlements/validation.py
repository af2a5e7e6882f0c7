"""Cross-validation of the candidates, and of the whole procedure that makes the ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Bools, Floats, Ints
from ...stats.encoding import varies
from ...stats.folds import stratified_folds
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from .ensemble import Recipe, choose_members, vote
from .learners import LEARNERS
from .metrics import ClassScores, accuracy, confusion_matrix, macro_f1, score_classes

# The fold of rows that are set aside: they train nothing and choose nothing, and alone are scored.
SET_ASIDE = -1


@dataclass(frozen=True)
class Validation:
    """`held_out` has the ensemble's probabilities for each row, from models that never saw it."""

    held_out: Floats
    scores: dict[str, ClassScores]
    fold_weights: list[dict[str, float]]
    weights: dict[str, float]

    @property
    def ensemble(self) -> ClassScores:
        return self.scores["ensemble"]

    @property
    def beats_chance(self) -> bool:
        """Any guess that ignores the predictors has a mean recall of 1 / the number of classes."""
        classes = np.count_nonzero(self.ensemble.confusion.sum(axis=1))
        return bool(self.ensemble.macro.recall.low > 1 / classes)


def split_ninety_ten(y: Ints, count: int, seed: int) -> Ints:
    """A stratified tenth is set aside. The rest get `count` folds, to choose the members on."""
    rest = stratified_folds(y, 10, seed) != 0
    folds = np.full(len(y), SET_ASIDE)
    folds[rest] = stratified_folds(y[rest], count, seed)
    return folds


def validate(
    X: Floats,
    y: Ints,
    categorical: Bools,
    folds: Ints,
    *,
    recipe: Recipe,
    progress: Progress = SILENT,
) -> Validation:
    class_count = int(y.max()) + 1
    parts = [
        (np.flatnonzero((folds != fold) & (folds != SET_ASIDE)), np.flatnonzero(folds == fold))
        for fold in np.unique(folds)
    ]
    candidates = _candidate_probabilities(X, y, categorical, parts, recipe, progress)
    measure = accuracy if recipe.published else macro_f1

    def weights_from(rows: Ints) -> dict[str, float]:
        scores = {
            name: measure(confusion_matrix(y[rows], of[rows].argmax(axis=1), class_count))
            for name, of in candidates.items()
        }
        return choose_members(scores, recipe.members)

    fold_weights = [weights_from(training) for training, _ in parts]
    held_out = np.empty((len(y), class_count))
    for (_, test), weights in zip(parts, fold_weights, strict=True):
        held_out[test] = vote(candidates, weights)[test]

    scored = folds == SET_ASIDE if SET_ASIDE in folds else np.ones(len(y), dtype=bool)
    # Not each fold's own majority, which is far too easy to beat where types cluster.
    majority = np.full_like(y, np.bincount(y).argmax())
    predicted = {name: of.argmax(axis=1) for name, of in candidates.items()}
    predicted |= {"ensemble": held_out.argmax(axis=1), "majority": majority}
    matrices = {
        name: confusion_matrix(y[scored], of[scored], class_count) for name, of in predicted.items()
    }
    sizes = np.bincount(y[scored], minlength=class_count)
    matrices["chance"] = np.outer(sizes, np.full(class_count, 1 / class_count))
    return Validation(
        held_out=held_out,
        scores={name: score_classes(matrix, recipe.seed) for name, matrix in matrices.items()},
        fold_weights=fold_weights,
        weights=weights_from(np.flatnonzero(folds != SET_ASIDE)),
    )


def _candidate_probabilities(
    X: Floats,
    y: Ints,
    categorical: Bools,
    parts: Sequence[tuple[Ints, Ints]],
    recipe: Recipe,
    progress: Progress,
) -> dict[str, Floats]:
    """A class that is absent from a fold's training rows gets probability 0 in that fold."""
    prepared = []
    for training, test in parts:
        present, dense = np.unique(y[training], return_inverse=True)
        if not (1 < len(present) < len(training) and varies(X[training]).any()):
            raise Refusal(
                tr(
                    "One validation fold leaves too little to learn from, such as a single class. "
                    "Label more villages of the small classes, or use stratified folds."
                )
            )
        data = recipe.prepare(X[training], dense, categorical)
        prepared.append((data, data.design.encoding.apply(X[test]), np.ix_(test, present)))

    shape = len(y), int(y.max()) + 1
    probabilities: dict[str, Floats] = {name: np.zeros(shape) for name in LEARNERS}

    def predict(job: tuple[int, str]) -> Floats:
        data, test, _ = prepared[job[0]]
        return recipe.fit(job[1], data).probabilities(test)

    # The slow boosters go first, so that the quick fits fill the last gaps.
    jobs = [(fold, name) for fold in range(len(parts)) for name in reversed(LEARNERS)]
    for (fold, name), block in zip(jobs, fan_out(predict, jobs, progress), strict=True):
        probabilities[name][prepared[fold][2]] = block
    return probabilities
