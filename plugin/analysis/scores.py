"""Scores of a numeric prediction."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats


@dataclass(frozen=True)
class Scores:
    r2: float
    mse: float
    mae: float

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))


def score(observed: Floats, predicted: Floats) -> Scores:
    """R2 is 1 - SSE / SST. It is NaN where the observed values do not vary."""
    error = observed - predicted
    mse = float(np.mean(error**2))
    r2 = 1 - mse / float(np.var(observed)) if np.ptp(observed) > 0 else float("nan")
    return Scores(r2=r2, mse=mse, mae=float(np.mean(np.abs(error))))
