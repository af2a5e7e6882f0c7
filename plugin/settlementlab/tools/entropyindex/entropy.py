"""The entropy-weighted index and its grades."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class EntropyWeights:
    scaled: Floats
    """From 0 to 1, with the negative indicators reversed."""
    entropy: Floats
    weights: Floats


def entropy_weights(
    X: Floats, names: Sequence[str], *, negative: Bools, shift: float = 0.0
) -> EntropyWeights:
    spread = np.ptp(X, axis=0)
    if not spread.all():
        raise Refusal(
            tr(
                "Field “{field}” has the same value everywhere. Leave it out.",
                field=names[int(spread.argmin())],
            )
        )
    scaled = np.where(negative, X.max(axis=0) - X, X - X.min(axis=0)) / spread
    shares = (scaled + shift) / (scaled + shift).sum(axis=0)
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=0) / np.log(len(X))
    return EntropyWeights(scaled, entropy, (1 - entropy) / (1 - entropy).sum())


def thirds(index: Floats) -> Ints:
    """Grades 0 to 2. Equal values share a grade."""
    return np.searchsorted(np.quantile(index, [1 / 3, 2 / 3]), index, side="left")


def rate_grades(rate: Floats, mild_limit: float) -> Ints:
    """Mild (0) up to the limit, moderate (1) below the mean, deep (2) from the mean up."""
    # Weights sum to 1 only within rounding, which must not lift a rate of 5 past a limit of 5.
    slack = 1e-12 * np.abs(rate).max()
    return np.where(rate <= mild_limit + slack, 0, np.where(rate < rate.mean() - slack, 1, 2))
