"""Nested cross-validation: no row has a say in the settings that it is scored with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Floats, Ints
from ...stats.folds import splits
from ...stats.progress import SILENT, Progress
from .rows import Learner, Rows, Settings

FEWEST_FOLDS = 3


@dataclass(frozen=True)
class Tuning:
    grid: Sequence[Settings]
    errors: Floats
    """The mean squared error of each of the settings. NaN if there was nothing to choose."""
    by_fold: Sequence[Settings]
    """For each fold, the best settings as judged without it."""

    @property
    def best(self) -> Settings:
        return self.grid[int(np.argmin(self.errors))]


@dataclass(frozen=True)
class Search:
    learn: Learner
    grid: Sequence[Settings]
    most_trials: int | None = None
    """The most rows of a fold to try the settings on, where each row costs a fit."""

    def tune(self, rows: Rows, folds: Ints, progress: Progress = SILENT) -> Tuning:
        """Leave out each fold together with the next, and score the settings on both.

        Each half of such a pair is a validation set for the other half, which was neither learned
        from nor scored. So every fit serves two outer folds, and nesting costs no more than one
        plain cross-validation.
        """
        members = [test for _, test in splits(folds)]
        count = len(members)
        if len(self.grid) == 1:
            return Tuning(self.grid, np.array([np.nan]), [self.grid[0]] * count)
        tried = [_spread(test, self.most_trials) for test in members]
        squares = np.zeros((count, len(self.grid)))
        for first in range(count):
            second = (first + 1) % count
            train = np.setdiff1d(np.arange(len(rows)), np.r_[members[first], members[second]])
            test = np.r_[tried[first], tried[second]]
            part = progress.part(first / count, (first + 1) / count)
            lines = self.learn(rows.take(train), rows.places(test), self.grid, part)
            on_first, on_second = np.hsplit(np.square(lines - rows.y[test]), [len(tried[first])])
            squares[first] += on_second.sum(axis=1)
            squares[second] += on_first.sum(axis=1)
        errors = squares.sum(axis=0) / (2 * sum(map(len, tried)))
        return Tuning(self.grid, errors, [self.grid[best] for best in squares.argmin(axis=1)])

    def predict_folds(
        self, rows: Rows, folds: Ints, tuning: Tuning, progress: Progress = SILENT
    ) -> Floats:
        predicted, count = np.empty(len(rows)), len(tuning.by_fold)
        for fold, (train, test) in enumerate(splits(folds)):
            part = progress.part(fold / count, (fold + 1) / count)
            settings = [tuning.by_fold[fold]]
            predicted[test] = self.learn(rows.take(train), rows.places(test), settings, part)[0]
        return predicted

    def held_out(self, rows: Rows, folds: Ints, progress: Progress = SILENT) -> Floats:
        tuning = self.tune(rows, folds, progress.part(0, 0.8))
        return self.predict_folds(rows, folds, tuning, progress.part(0.8, 1))


def _spread(rows: Ints, most: int | None) -> Ints:
    if most is None or len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).astype(int)]
