import numpy as np
import pandas as pd
import pytest

import settlementlab
from support.analyses import finding

GIVEN = {"target": "hollow_pop", "group": "township", "fields": ["town_gdp"]}


@pytest.fixture(scope="module")
def county():
    return settlementlab.demodata(villages=200, messy=False).layer


def test_townships_become_one_polygon_each(county):
    found = settlementlab.groupanalysis(county, **GIVEN)
    groups = found.layer.set_index("group")
    expected = county.groupby("township")["hollow_pop"].agg(["count", "mean", "median"])
    np.testing.assert_allclose(groups.loc[expected.index, list(expected)].astype(float), expected)
    r = groups["mean"].corr(groups["mean_town_gdp"])
    assert list(found.tables["COEFFICIENTS"]["beta"]) == [pytest.approx(r)]
    assert found.values["R2"] == pytest.approx(r**2)
    assert list(found.tables["SENSITIVITY"]["left_out"]) == list(groups.index)
    assert groups.area.sum() == pytest.approx(county.area.sum())
    assert found.values["SUPPORTED"] == "town_gdp"
    assert "need not hold for single villages" in finding(found)


def test_a_village_with_several_rows_counts_once(county):
    years = [county[:50].assign(hollow_pop=county["hollow_pop"][:50] + step) for step in (1, -1)]
    repeated = pd.concat([*years, county[50:]], ignore_index=True)
    plain, found = (
        settlementlab.groupanalysis(f, **GIVEN, report=False) for f in (county, repeated)
    )
    pd.testing.assert_frame_equal(found.layer[["count", "mean"]], plain.layer[["count", "mean"]])


@pytest.mark.parametrize("fields", [[], ["gdp"]])
def test_three_groups_are_summarised_without_a_regression(fields):
    table = pd.DataFrame(
        {
            "county": ["A", "a ", "B", "B", "C", None],
            "y": [1, 3, 5, None, 9, 100],
            "gdp": [7, None, 8, 8, 9, 1],
        }
    )
    found = settlementlab.groupanalysis(table, target="y", group="county", fields=fields)
    assert list(found.layer["mean"]) == [2, 5, 9]
    assert list(found.tables["CORRELATIONS"]["rho"][:1]) == [1] * len(fields)
    assert found.tables["COEFFICIENTS"].empty
    assert ("too few groups" in finding(found)) == bool(fields)
