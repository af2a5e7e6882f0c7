import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.stats import zscore

from settlementlab.protocol.errors import Refusal
from settlementlab.tools.groupanalysis.group_level import (
    rank_correlation,
    regress_groups,
    summarize,
)
from support.cases import AGEING


def statsmodels_fit(X, y):
    return sm.OLS(zscore(y), sm.add_constant(zscore(X))).fit(cov_type="HC3", use_t=True)


def test_summary_equals_pandas():
    random = np.random.default_rng(0)
    values, groups = random.normal(size=90), np.arange(90) % 8
    values[(groups == 7) | (random.random(90) < 0.2)] = np.nan
    summary = summarize(values, groups, 8)
    expected = pd.Series(values).groupby(groups).agg(["count", "mean", "median"])
    assert_allclose(np.column_stack([summary.count, summary.mean, summary.median]), expected)


def test_equal_group_values_stay_tied():
    assert set(summarize(np.full(10, 0.1), np.repeat([0, 1], [3, 7]), 2).mean) == {0.1}


def test_regression_and_sensitivity_equal_statsmodels():
    fields = AGEING.predictors[:4]
    means = AGEING.frame().groupby("living_area")[[*fields, AGEING.target]].mean()
    X, y = means[fields].to_numpy(), means[AGEING.target].to_numpy()
    ours, peer = regress_groups(X, y, fields), statsmodels_fit(X, y)
    assert_allclose(ours.fit.coefficients, peer.params, atol=1e-12)
    assert_allclose(ours.fit.hc3_errors, peer.bse)
    for group in (0, 11, len(y) - 1):
        without = statsmodels_fit(np.delete(X, group, axis=0), np.delete(y, group))
        assert_allclose(ours.slopes_without[group], without.params[1:])
        assert_allclose(ours.p_without[group], without.pvalues[1:])


def test_a_perfect_order_of_four_groups_is_not_significant():
    found = rank_correlation(np.array([1, 2, np.nan, 3, 4]), np.array([9.0, 7, 6, 5, 1]))
    assert (found.rho, found.p, found.groups) == pytest.approx((-1, 2 / 24, 4))


def test_a_field_that_marks_one_group_has_no_false_error():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=12), np.arange(12) == 3])
    found = regress_groups(X, random.normal(size=12), "ab")
    assert np.isnan(found.fit.hc3_errors).all()
    assert np.flatnonzero(np.isnan(found.r2_without)).tolist() == [3]


def test_too_few_groups_are_refused():
    with pytest.raises(Refusal, match="at least 6 groups"):
        regress_groups(np.eye(5)[:, :2], np.arange(5.0), "ab")
