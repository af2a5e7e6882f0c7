"""Fitted learners, in forms that predict quickly and are saved without pickle.

Each is a dataclass of arrays, or of the bytes of a booster's own format.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numba
import numpy as np
from scipy.special import softmax

from ...stats.arrays import Floats, Ints
from ...stats.encoding import Design


class Predictor(Protocol):
    def probabilities(self, design: Design) -> Floats:
        """One column for each class that it was trained on."""


@dataclass(frozen=True)
class Linear:
    coefficients: Floats
    intercepts: Floats

    def probabilities(self, design: Design) -> Floats:
        return np.asarray(softmax(design.filled @ self.coefficients + self.intercepts, axis=1))


@dataclass(frozen=True)
class Kernel:
    """Softmax of a weighted sum of exp(-gamma * squared distance) to the support vectors."""

    vectors: Floats
    gamma: Floats
    coefficients: Floats
    intercepts: Floats

    def margins(self, rows: Floats) -> Floats:
        lengths = (self.vectors**2).sum(axis=1)
        margins = []
        # Blocks small enough to stay in the processor's cache.
        for block in np.array_split(rows, 1 + len(rows) // 128):
            kernel = block @ (2 * self.vectors.T)
            kernel -= lengths
            kernel -= (block**2).sum(axis=1, keepdims=True)
            kernel *= self.gamma
            margins.append(np.exp(kernel, out=kernel) @ self.coefficients)
        return np.asarray(np.vstack(margins) + self.intercepts)

    def probabilities(self, design: Design) -> Floats:
        return np.asarray(softmax(self.margins(design.filled), axis=1))


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf has -1 for both children."""

    roots: Ints
    children: Ints
    columns: Ints
    thresholds: Floats
    shares: Floats

    def __post_init__(self) -> None:
        # The compiled walk checks no bounds, and the arrays may come from a file.
        count = len(self.children)
        inner = np.flatnonzero(self.children[:, 0] >= 0)
        below = self.children[inner]
        if not (
            self.children.shape == (count, 2)
            and self.columns.shape == self.thresholds.shape == self.shares.shape[:-1] == (count,)
            and ((below > inner[:, None]) & (below < count)).all()
            and ((self.roots >= 0) & (self.roots < count)).all()
            and (self.columns >= 0).all()
        ):
            raise ValueError("The nodes do not form trees.")

    def probabilities(self, design: Design) -> Floats:
        if self.columns.max() >= design.filled.shape[1]:
            raise ValueError("The trees split on a column that does not exist.")
        # scikit-learn chose the thresholds between single-precision values.
        rows = design.filled.astype(np.float32)
        return _walk(rows, self.roots, self.children, self.columns, self.thresholds, self.shares)


@numba.njit(cache=True, nogil=True)
def _walk(
    rows: Floats, roots: Ints, children: Ints, columns: Ints, thresholds: Floats, shares: Floats
) -> Floats:
    total = np.zeros((len(rows), shares.shape[1]))
    for root in roots:
        for row in range(len(rows)):
            node = root
            while children[node, 0] >= 0:
                if rows[row, columns[node]] <= thresholds[node]:
                    node = children[node, 0]
                else:
                    node = children[node, 1]
            for label in range(shares.shape[1]):
                total[row, label] += shares[node, label]
    return total / len(roots)


@dataclass(frozen=True)
class XGBoost:
    ubj: bytes

    @cached_property
    def booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.ubj))

    def probabilities(self, design: Design) -> Floats:
        single = self.booster.inplace_predict(design.with_gaps).astype(float)
        return np.asarray(single / single.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class LightGBM:
    txt: bytes

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.txt.decode())

    def probabilities(self, design: Design) -> Floats:
        return np.asarray(self.booster.predict(design.with_gaps, num_threads=1))


@dataclass(frozen=True)
class CatBoost:
    cbm: bytes

    @cached_property
    def booster(self) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=self.cbm)

    def probabilities(self, design: Design) -> Floats:
        rows = np.asfortranarray(design.with_gaps)
        return np.asarray(self.booster.predict(rows, "Probability", thread_count=1))
