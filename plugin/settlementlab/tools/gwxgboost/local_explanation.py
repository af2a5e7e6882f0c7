"""SHAP values with a part for the place."""

from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Floats, Ints
from ...stats.explanation import Explanation


@dataclass(frozen=True)
class LocalExplanation:
    factors: Explanation
    location: Floats
    """How far the baseline at each row's place lies above that of the whole layer."""

    @classmethod
    def of(cls, contributions: Floats, base: float) -> "LocalExplanation":
        """From one column for each predictor, and then the baseline at the row's place."""
        return cls(Explanation(base, contributions[:, :-1]), contributions[:, -1] - base)

    @property
    def predicted(self) -> Floats:
        return np.asarray(self.factors.base + self.location + self.factors.values.sum(axis=1))

    @property
    def leaders(self) -> Ints:
        """The predictor that contributes most to each row, up or down, or -1 if none does."""
        sizes = np.abs(self.factors.values)
        return np.where(sizes.any(axis=1), sizes.argmax(axis=1), -1)

    @property
    def leading_shares(self) -> Floats:
        """For each predictor, the share of the rows that it leads."""
        return np.asarray(
            (self.leaders[:, None] == range(self.factors.values.shape[1])).mean(axis=0)
        )
