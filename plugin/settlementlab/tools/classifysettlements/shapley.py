"""Permutation SHAP of class probabilities, for any model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Floats, Ints
from ...stats.explanation import Explanation
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress

_PREDICTIONS_AT_ONCE = 16_000
_MOST_CANDIDATES = 5000


@dataclass(frozen=True)
class Walks:
    """Each walk starts at a background row and takes on a feature's values in one order.

    What a step does to the prediction is that predictor's contribution, so the contributions add
    up exactly, however few the walks. All features share the walks: a feature's explanation does
    not depend on which others are in the layer.
    """

    starts: Floats
    orders: Ints

    @classmethod
    def draw(cls, starts: Floats, seed: int) -> "Walks":
        """Each second order is the one before it reversed, which cancels much of the noise."""
        orders = np.random.default_rng(seed).random(starts.shape).argsort(axis=1)
        orders[1::2] = orders[: len(starts) - 1 : 2, ::-1]
        return cls(starts, orders)


def representative_rows(X: Floats, probabilities: Floats, count: int) -> Ints:
    """Rows whose deciles, gaps and predictions are together as near as can be to those of all.

    Most of the error of a small background comes from its being untypical in some predictor.
    """
    step = 1 + len(X) // _MOST_CANDIDATES
    rows = X[::step]
    deciles = np.sort(rows, axis=0)[np.arange(1, 10) * len(rows) // 10]
    traits = np.hstack([*(rows <= d for d in deciles), np.isnan(rows), 5 * probabilities[::step]])
    traits -= traits.mean(axis=0)
    lengths = (traits**2).sum(axis=1)
    chosen, excess = np.zeros(count, dtype=np.int64), np.zeros(traits.shape[1])
    # The first sweep fills each place in turn; the later ones refill it, knowing the others.
    for sweep, place in np.ndindex(4, count):
        if sweep:
            excess -= traits[chosen[place]]
        chosen[place] = np.round(lengths + 2 * traits @ excess, 6).argmin()
        excess += traits[chosen[place]]
    return chosen * step


def explain(
    probabilities: Callable[[Floats], Floats],
    X: Floats,
    walks: Walks,
    progress: Progress = SILENT,
) -> list[Explanation]:
    """One explanation for each class."""
    at_starts = probabilities(walks.starts)
    batches = min(len(X), 1 + len(X) * walks.orders.size // _PREDICTIONS_AT_ONCE)
    values = np.concatenate(
        fan_out(
            lambda rows: _contributions(probabilities, rows, walks, at_starts),
            np.array_split(X, batches),
            progress,
        )
    )
    return [
        Explanation(float(base), values[:, :, label])
        for label, base in enumerate(at_starts.mean(axis=0))
    ]


def _contributions(
    probabilities: Callable[[Floats], Floats], rows: Floats, walks: Walks, at_starts: Floats
) -> Floats:
    """Rows x predictors x classes."""
    position = walks.orders.argsort(axis=1)
    ends = rows[:, None, :]
    differs = (ends != walks.starts) & ~(np.isnan(ends) & np.isnan(walks.starts))
    # A step that changes nothing needs no prediction: about half of them, for 0/1 fields.
    row, walk, step = np.nonzero(np.take_along_axis(differs, walks.orders[None], axis=2))
    values = np.zeros((*rows.shape, at_starts.shape[1]))
    if len(row):
        taken = position[walk] <= step[:, None]
        after = probabilities(np.where(taken, rows[row], walks.starts[walk]))
        first = np.r_[True, (np.diff(row) != 0) | (np.diff(walk) != 0)]
        before = np.where(first[:, None], at_starts[walk], np.roll(after, 1, axis=0))
        np.add.at(values, (row, walks.orders[walk, step]), after - before)
    return values / len(walks.starts)
