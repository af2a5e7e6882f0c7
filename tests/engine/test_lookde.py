import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest

import settlementlab
from support import data_path

XY = np.random.default_rng(0).normal(0, 8000, (120, 2)) * (1, 0.5)
XY[1] = XY[0]


def formula(xy, h, weights=1):
    kernel = np.exp(-((xy[:, None] - xy) ** 2).sum(axis=2) / (2 * h**2)) * weights
    np.fill_diagonal(kernel, 0)
    return 1e6 / (2 * np.pi * h**2) * kernel.sum(axis=1)


def villages(xy=XY, **fields):
    names = [f"第{row}村" for row in range(len(xy))]
    places = gpd.points_from_xy(*(xy + np.array([5e5, 3e6])).T)
    return gpd.GeoDataFrame({"村名": names, **fields}, geometry=places, crs=4547)


def test_the_default_run_gives_the_formula():
    h, result = XY.std(axis=0, ddof=1).mean() * 120 ** (-1 / 6), settlementlab.lookde(villages())
    assert result.values["BANDWIDTH"] == pytest.approx(h)
    np.testing.assert_allclose(result.layer["loo_kde"], formula(XY, h), rtol=1e-9)
    assert any(f"{h:,.0f} m" in line for line in result.log)
    assert f"{np.corrcoef(formula(XY, h), formula(XY, 0.75 * h))[0, 1]:.3f}" in result.report.html()


def test_weights_count_and_a_missing_one_leaves_its_village_out():
    homes = np.arange(119.0)
    options = {"weight": "homes", "bandwidth": 900, "raster": True, "report": False}
    result = settlementlab.lookde(villages(homes=[*homes, None]), **options)
    expected = [*formula(XY[:-1], 900, homes), np.nan]
    np.testing.assert_allclose(result.layer["loo_kde"], expected, rtol=1e-9)
    assert "no value" in result.layer["note"].iloc[-1]
    raster = result.rasters["RASTER"]
    assert raster["bands"][0].sum() * raster["cell"] ** 2 / 1e6 == pytest.approx(homes.sum(), 1e-4)


def test_copied_rows_and_a_stray_village_change_nothing():
    stray = villages(np.array([[-5e5, -3e6]])).assign(村名="迷路村")
    awkward = settlementlab.lookde(pd.concat([villages(), villages(), stray]), report=False)
    clean = list(settlementlab.lookde(villages(), report=False).layer["loo_kde"])
    np.testing.assert_allclose(awkward.layer["loo_kde"], [*clean, *clean, np.nan], rtol=1e-9)
    assert any("迷路村" in line for line in awkward.log)


def test_a_village_with_a_row_for_each_year_counts_once():
    once = villages(homes=np.arange(120.0) + 5)
    years = pd.concat([once.assign(homes=once.homes + step) for step in (-1, 0, 1)])
    for options in ({}, {"weight": "homes"}):
        clean, panel = (settlementlab.lookde(f, report=False, **options) for f in (once, years))
        np.testing.assert_allclose(panel.layer["loo_kde"], np.tile(clean.layer["loo_kde"], 3))


def test_chinese_villages_in_degrees_follow_distances_on_the_ellipsoid():
    result = settlementlab.lookde(
        gpd.read_file(data_path("china_traditional_villages.gpkg")), report=False
    )
    used = result.layer.dropna(subset="loo_kde")
    places, h = used.get_coordinates().to_numpy(), result.values["BANDWIDTH"]
    assert len(used) == 8155
    for row in range(0, len(used), 400):
        here = np.broadcast_to(places[row], places.shape)
        apart = pyproj.Geod(ellps="WGS84").inv(*here.T, *places.T)[2]
        expected = (np.exp(-(apart**2) / (2 * h**2)).sum() - 1) * 1e6 / (2 * np.pi * h**2)
        assert used["loo_kde"].iloc[row] == pytest.approx(expected, rel=0.02)


def test_a_negative_weight_is_refused_by_name():
    with pytest.raises(settlementlab.Refusal, match="“homes” is −9 for 第1村"):
        settlementlab.lookde(villages(XY[2:5], homes=[3, -9, 4]), weight="homes")


def test_a_bandwidth_in_degrees_gets_a_caution_and_no_ranking():
    finding = repr(settlementlab.lookde(villages(XY[2:9]), bandwidth=0.2).report)
    assert "Most villages have no neighbour" in finding
    assert "does not vary" in finding
