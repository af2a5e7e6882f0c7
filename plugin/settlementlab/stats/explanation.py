"""SHAP values are held in a `shap.Explanation`, with one column for each predictor as chosen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Floats, Ints

if TYPE_CHECKING:
    import shap


def explanation_of(
    values: Floats, base: Floats | float, X: Floats, names: Sequence[str]
) -> "shap.Explanation":
    """`base` plus the sum of a row of `values` is that row's prediction.

    `base` may differ by row. For a classifier, both have a last axis for the classes.
    """
    import shap

    bases = np.broadcast_to(base, (len(values), *values.shape[2:])).copy()
    return shap.Explanation(values, bases, X, feature_names=list(names))


def importance(explanation: "shap.Explanation") -> Floats:
    """Each predictor's mean absolute contribution."""
    return np.asarray(np.abs(explanation.values).mean(axis=0))


def ranking(explanation: "shap.Explanation") -> Ints:
    """Columns, the most important first."""
    return np.argsort(-importance(explanation), kind="stable")
