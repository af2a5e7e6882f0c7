import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from settlementlab.stats.forest.model import ForestShape
from settlementlab.tools.spatialvalidation import validation
from settlementlab.tools.spatialvalidation.learners import (
    forest_learner,
    ols_learner,
    xgboost_learner,
)
from support.smooth import smooth_and_unrelated


def designs(xy, groups, repeats=1, seed=0):
    cell = validation.default_cell(xy)
    return validation.partitions(
        xy, {"group": groups}, folds=5, cell=cell, repeats=repeats, seed=seed
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(20, 200), st.integers(2, 150), st.integers(0, 12), st.integers(0, 999))
def test_no_learner_sees_a_row_in_the_buffer_or_of_a_test_group(rows, count, buffer, seed):
    rng = np.random.default_rng(seed)
    # Whole coordinates give stacked points, and points exactly on the buffer's edge.
    xy, groups = rng.integers(0, 40, (rows, 2)).astype(float), rng.integers(count, size=rows)
    for design in designs(xy, groups, seed=seed):
        tested = []

        def learner(train, test, design=design, tested=tested):
            others = np.setdiff1d(np.arange(rows), test)
            outside = cdist(xy[others], xy[test]).min(axis=1) > (buffer or -1)
            assert np.array_equal(train, others[outside])
            assert design.design != "group" or not set(groups[train]) & set(groups[test])
            tested.extend(test)
            return np.zeros(len(test))

        y = rng.normal(size=rows)
        (trial,) = validation.validate(xy, y, learner, [design], buffers=[buffer], fewest=2)
        assert sorted(tested) == list(np.flatnonzero(np.isfinite(trial.predicted)))
        assert sum(fold.test for fold in trial.folds) == rows
        assert {fold.training + fold.test + fold.excluded for fold in trial.folds} == {rows}


def test_leave_one_group_out_equals_scikit_learns():
    xy, X, y = smooth_and_unrelated(200)
    groups = np.arange(200) % 7
    learner = ols_learner(X, y, np.zeros(X.shape[1], bool))
    design = [part for part in designs(xy, groups) if part.design == "group"]
    (trial,) = validation.validate(xy, y, learner, design, buffers=[0], fewest=10)
    expected = cross_val_predict(LinearRegression(), X, y, groups=groups, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(trial.predicted, expected)
    assert trial.scores.r2 == pytest.approx(r2_score(y, expected))


def test_grid_folds_are_cells_that_shift_between_repeats():
    xy, _, _ = smooth_and_unrelated(300)
    first, second = (part.folds for part in designs(xy, np.arange(300), 2)[-2:])
    widths = [np.ptp(xy[first == fold], axis=0).max() for fold in np.unique(first)]
    assert 0.8 < max(widths) / validation.default_cell(xy) < 1
    assert len(set(zip(first, second, strict=True))) > len(widths)


def test_folds_left_without_training_rows_are_listed_but_not_scored():
    xy, X, y = smooth_and_unrelated(100)
    learner = ols_learner(X, y, np.zeros(X.shape[1], bool))
    design = designs(xy, np.arange(100))[:1]
    (trial,) = validation.validate(xy, y, learner, design, buffers=[1e6], fewest=10)
    assert trial.scores is None
    assert [(fold.excluded, fold.scores) for fold in trial.folds] == [(80, None)] * 5


@pytest.mark.parametrize("model", ["forest", "xgboost"])
def test_random_folds_flatter_and_buffered_folds_expose(model):
    xy, X, y = smooth_and_unrelated(500)
    y, numbers = y * 1e-6, np.zeros(X.shape[1], bool)
    learner = forest_learner(X, y, numbers, ForestShape(), 0)
    if model == "xgboost":
        learner = xgboost_learner(X, y, numbers, 0)
    random, _, blocks, _ = designs(xy, np.arange(500))
    trials = validation.validate(xy, y, learner, [random, blocks], buffers=[0, 1e4], fewest=50)
    assert trials[0].scores.r2 > 0.6
    assert trials[3].scores.r2 < 0
