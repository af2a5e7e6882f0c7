"""Z-scores, and which columns are constant."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats


@dataclass(frozen=True)
class Scaling:
    """Turns values into z-scores (population SD). A constant column becomes zeros."""

    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        sd = np.where(is_constant(values), np.inf, values.std(axis=0))
        return cls(np.asarray(values.mean(axis=0)), sd)

    def apply(self, values: Floats) -> Floats:
        return (values - self.mean) / self.sd


def is_constant(values: Floats) -> Bools:
    """For each column, whether it varies by no more than rounding. Gaps are ignored."""
    values = np.asarray(values, dtype=float)
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return np.asarray(high - low <= 1e-13 * np.maximum(np.abs(low), np.abs(high)))


def standardize(values: Floats) -> Floats:
    return Scaling.of(values).apply(values)
