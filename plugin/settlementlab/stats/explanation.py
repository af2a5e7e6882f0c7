"""The one layout of SHAP values."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints


@dataclass(frozen=True)
class Explanation:
    """`base` plus the sum of a row of `values` is that row's prediction.

    There is one column for each predictor as the user chose it, however it was encoded.
    """

    base: float
    values: Floats

    @property
    def importance(self) -> Floats:
        return np.asarray(np.abs(self.values).mean(axis=0))

    @property
    def ranking(self) -> Ints:
        """Columns, the most important first."""
        return np.argsort(-self.importance, kind="stable")
