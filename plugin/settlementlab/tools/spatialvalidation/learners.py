"""The models that spatial cross-validation can test."""

import numpy as np

from ...stats.arrays import Bools, Floats, Ints
from ...stats.encoding import Encoding
from ...stats.forest.model import ForestShape, fit_forest
from ...stats.ols import fit_ols
from .validation import Learner


def forest_learner(
    X: Floats, y: Floats, categorical: Bools, settings: ForestShape, seed: int
) -> Learner:
    def learn(train: Ints, test: Ints) -> Floats:
        return fit_forest(
            X[train], y[train], categorical, settings.for_rows(len(train)), seed
        ).predict(X[test])

    return learn


def xgboost_learner(X: Floats, y: Floats, categorical: Bools, seed: int) -> Learner:
    import xgboost

    options = {"max_depth": 4, "eta": 0.1, "max_bin": 64, "nthread": 1}

    def learn(train: Ints, test: Ints) -> Floats:
        encoding = Encoding.learn(X[train], categorical, soften_tails=False)
        known, asked = (encoding.apply(X[rows]).with_gaps for rows in (train, test))
        # XGBoost takes a gain under 1e-6 for none, and a density can be that small.
        centre, spread = y[train].mean(), y[train].std()
        data = xgboost.DMatrix(known, (y[train] - centre) / spread, nthread=1)
        model = xgboost.train({**options, "subsample": 0.8, "seed": seed}, data, 100)
        return np.asarray(model.inplace_predict(asked).astype(float) * spread + centre)

    return learn


def ols_learner(X: Floats, y: Floats, categorical: Bools) -> Learner:
    def learn(train: Ints, test: Ints) -> Floats:
        encoding = Encoding.learn(X[train], categorical, soften_tails=False)
        known, asked = (encoding.apply(X[rows]).filled for rows in (train, test))
        return fit_ols(known, y[train]).predict(asked)

    return learn
