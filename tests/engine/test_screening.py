import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

import settlementlab
from settlementlab.protocol.errors import Refusal
from settlementlab.stats.screening import constant_within, screen
from support.cases import AGEING

LIMITS = {"most_correlation": 0.8, "most_vif": 10}


def statsmodels_vif(X):
    return [variance_inflation_factor(sm.add_constant(X), j + 1) for j in range(X.shape[1])]


def test_figures_equal_statsmodels_and_pandas():
    _, X, _ = AGEING.arrays()
    found = screen(X, None, most_correlation=0.6, most_vif=10)
    retained = found.columns("retained")
    assert 1 < len(retained) < X.shape[1]
    assert_allclose(found.first_vif, statsmodels_vif(X))
    assert_allclose(found.vif[retained], statsmodels_vif(X[:, retained]))
    assert_allclose(found.pearson, pd.DataFrame(X).corr())
    assert_allclose(found.spearman, pd.DataFrame(X).corr("spearman"))


def test_each_kind_of_unusable_field_is_named():
    groups = np.arange(200) % 10
    a, b, c, d, sparse = np.random.default_rng(0).normal(size=(5, 200))
    sparse[:150], d[:3] = np.nan, np.nan
    X = np.column_stack([a, b, c, d, -3 * a, b + c + d, np.full(200, 0.1), groups**2, sparse])
    found = screen(X, groups, **LIMITS)
    assert found.decisions[4:] == ["correlated", "inflated", "constant", "group", "gaps"]
    assert found.columns("retained") == [0, 1, 2, 3]
    assert (found.partners, found.rows) == ({4: 0}, 197)


@pytest.mark.parametrize("seed", range(10))
def test_what_is_retained_keeps_within_the_limits(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(80, 3)) @ random.normal(size=(3, 8)) + random.normal(0, 0.3, (80, 8))
    kept = X[:, screen(X, None, **LIMITS).columns("retained")]
    assert np.abs(np.triu(np.corrcoef(kept.T), 1)).max() <= 0.8
    assert max(statsmodels_vif(kept)) <= 10


def test_lone_and_ungrouped_rows_do_not_make_a_field_group_level():
    values = np.array([1.0, 1, 2, 3, np.nan])
    assert constant_within(values, np.array([0, 0, -1, -1, 0]))
    assert not constant_within(values, np.array([0, 0, 1, 1, 2]))
    assert not constant_within(values, np.arange(5))


def test_more_fields_than_rows_are_refused():
    with pytest.raises(Refusal, match="at least 8 usable rows"):
        screen(np.random.default_rng(0).normal(size=(5, 6)), None, **LIMITS)


def test_a_plain_table_is_screened():
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    town = np.arange(60) % 6
    table = pd.DataFrame({"a": a, "面积": b, "twice a": 2 * a, "gdp": town * 1.5, "town": town})
    found = settlementlab.screenpredictors(table, predictors=list(table)[:4], group="town")
    assert (found.values["RETAINED"], found.values["GROUP_FIELDS"]) == ("a;面积", "gdp")
    r = np.corrcoef(a, b)[0, 1]
    assert list(found.layer["field"]) == list(table)[:4]
    assert list(found.layer["tolerance"][:2]) == pytest.approx([1 - r**2] * 2)
    assert list(found.layer["retained"]) == [1, 1, 0, 0]
    assert sorted(found.tables["CORRELATIONS"]["pearson"]) == pytest.approx([r, r, 1])
    assert "“twice a” is left out. It is too closely correlated with “a”." in found.log
    assert "constant within groups" in found.report.html()


def test_it_refuses_when_nothing_is_left():
    with pytest.raises(settlementlab.Refusal, match="“flat” is left out"):
        settlementlab.screenpredictors(pd.DataFrame({"flat": [3] * 9}), predictors=["flat"])
