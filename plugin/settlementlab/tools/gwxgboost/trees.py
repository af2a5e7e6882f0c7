"""GWXGBoost's calls to XGBoost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xgboost

from ...stats.arrays import Bools, Floats

LEARNING_RATE = 0.1
_LARGEST = float(np.finfo(np.float32).max) / 4


@dataclass(frozen=True)
class Growth:
    """How trees grow, apart from what is tuned."""

    bins: int
    leaf_weight: float = 4.0
    row_share: float = 0.6
    column_share: float = 0.5


@dataclass(frozen=True)
class Trees:
    """A booster, and the mean and unit of its outcome.

    XGBoost works in single precision and ignores gains under 1e-6, so it is given z-scores.
    """

    booster: xgboost.Booster
    mean: float
    unit: float

    def predict(self, X: Floats, stages: Sequence[int] = (0,)) -> Floats:
        """One line for each stage: the prediction of that many trees, or of all for 0."""
        single = single_precision(X)
        lines = [self.booster.inplace_predict(single, iteration_range=(0, n)) for n in stages]
        return self.mean + self.unit * np.array(lines, dtype=float)

    def contributions(self, X: Floats, categorical: Bools) -> Floats:
        """TreeSHAP values: one column for each of X, then the baseline."""
        scores = self.booster.predict(_matrix(X, categorical), pred_contribs=True)
        values = self.unit * scores.astype(float)
        values[:, -1] += self.mean
        return np.asarray(values)

    def to_state(self) -> dict[str, bytes | float]:
        return {"ubj": bytes(self.booster.save_raw("ubj")), "mean": self.mean, "unit": self.unit}

    @classmethod
    def restore(cls, ubj: bytes, mean: float, unit: float) -> "Trees":
        booster = xgboost.Booster(model_file=bytearray(ubj))
        booster.set_param({"nthread": 1})
        return cls(booster, float(mean), float(unit))


def grow(
    X: Floats,
    categorical: Bools,
    y: Floats,
    *,
    weights: Floats | None = None,
    depth: int,
    count: int,
    growth: Growth,
    seed: int,
) -> Trees:
    """On one thread: the fits are small and many, and the result must not depend on the machine."""
    mean, unit = float(np.average(y, weights=weights)), float(y.std()) or 1.0
    matrix = _matrix(X, categorical, label=(y - mean) / unit, weight=weights)
    total_weight = len(y) if weights is None else float(weights.sum())
    parameters = {
        "tree_method": "hist",
        "base_score": 0,
        "learning_rate": LEARNING_RATE,
        "max_depth": depth,
        "max_bin": growth.bins,
        "min_child_weight": min(growth.leaf_weight, total_weight / 8),
        "reg_lambda": 3,
        "subsample": growth.row_share,
        "colsample_bynode": growth.column_share,
        "seed": seed,
        "nthread": 1,
    }
    booster = xgboost.Booster(parameters, [matrix])
    # xgboost.train does the same, but its callbacks cost more than a small tree does.
    for iteration in range(count):
        booster.update(matrix, iteration)
    return Trees(booster, mean, unit)


def _matrix(
    X: Floats, categorical: Bools, label: Floats | None = None, weight: Floats | None = None
) -> xgboost.DMatrix:
    """Columns beyond those that `categorical` describes are numbers."""
    kinds = ["c" if code else "q" for code in categorical] + ["q"] * (X.shape[1] - len(categorical))
    return xgboost.DMatrix(
        single_precision(X),
        label,
        weight=weight,
        feature_types=kinds,
        enable_categorical=True,
        nthread=1,
    )


def single_precision(X: Floats) -> Floats:
    return np.clip(X, -_LARGEST, _LARGEST).astype(np.float32)
