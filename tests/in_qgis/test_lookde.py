import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsDistanceArea

from support import data_path
from support.in_qgis import (
    ORIGIN,
    Log,
    cells,
    legend,
    make_layer,
    numbers,
    open_layer,
    refusal,
    report_text,
    run,
)

XY = np.random.default_rng(0).normal(0, 8000, (120, 2)) * (1, 0.5)
XY[1] = XY[0]


def formula(xy, h, weights=1):
    kernel = np.exp(-((xy[:, None] - xy) ** 2).sum(axis=2) / (2 * h**2)) * weights
    np.fill_diagonal(kernel, 0)
    return 1e6 / (2 * np.pi * h**2) * kernel.sum(axis=1)


def test_the_default_run_gives_the_formula_a_style_and_a_report(tmp_path):
    log, h = Log(), XY.std(axis=0, ddof=1).mean() * 120 ** (-1 / 6)
    files = {"OUTPUT": tmp_path / "out.gpkg", "REPORT": tmp_path / "report.html"}
    result = run("lookde", log, INPUT=make_layer({}, xy=XY), **files)
    assert result["BANDWIDTH"] == pytest.approx(h)
    np.testing.assert_allclose(numbers(result["OUTPUT"], "loo_kde"), formula(XY, h), rtol=1e-9)
    assert f"{h:,.0f} m" in log.text
    assert "villages per km²" in " ".join(legend(result["OUTPUT"]))
    report = report_text(result["REPORT"])
    assert f"{np.corrcoef(formula(XY, h), formula(XY, 0.75 * h))[0, 1]:.3f}" in report
    assert "Unique locations" in report


def test_weights_count_and_a_missing_one_leaves_its_village_out(tmp_path):
    homes = np.arange(119.0)
    layer = make_layer({"homes": [*homes, None]}, xy=XY)
    result = run("lookde", INPUT=layer, WEIGHT="homes", BANDWIDTH=900, RASTER=tmp_path / "d.tif")
    found = numbers(result["OUTPUT"], "loo_kde")
    np.testing.assert_allclose(found, [*formula(XY[:-1], 900, homes), np.nan], rtol=1e-9)
    assert "no value" in cells(result["OUTPUT"], "note")[-1]
    raster = gdal.Open(result["RASTER"])
    assert raster.ReadAsArray().sum() * raster.GetGeoTransform()[1] ** 2 / 1e6 == pytest.approx(
        homes.sum(), rel=1e-4
    )


@pytest.mark.parametrize("kernel", [0, 1])
def test_the_raster_integrates_to_the_count_and_lies_over_the_points(tmp_path, kernel):
    result = run("lookde", INPUT=make_layer({}, xy=XY), KERNEL=kernel, RASTER=tmp_path / "d.tif")
    raster = gdal.Open(result["RASTER"])
    west, cell, _, north, _, _ = raster.GetGeoTransform()
    counts = raster.ReadAsArray().astype(float) * cell**2 / 1e6
    row, column = (np.indices(counts.shape) + 0.5) * cell
    assert counts.sum() == pytest.approx(120, rel=1e-6)
    centre = [np.average(axis, weights=counts) for axis in (west + column, north - row)]
    assert centre == pytest.approx(XY.mean(axis=0) + ORIGIN, abs=0.1)


def test_chinese_villages_in_degrees_follow_distances_on_the_ellipsoid():
    result = run("lookde", INPUT=data_path("china_traditional_villages.gpkg"))
    found, h = numbers(result["OUTPUT"], "loo_kde"), result["BANDWIDTH"]
    places = [f.geometry().centroid().asPoint() for f in open_layer(result["OUTPUT"]).getFeatures()]
    ruler = QgsDistanceArea()
    ruler.setEllipsoid("EPSG:7030")
    assert len(found) == 8155
    for row in range(0, 8155, 400):
        apart = np.array([ruler.measureLine(places[row], other) for other in places])
        expected = (np.exp(-(apart**2) / (2 * h**2)).sum() - 1) * 1e6 / (2 * np.pi * h**2)
        assert found[row] == pytest.approx(expected, rel=0.02)


def test_a_negative_weight_is_refused_by_name():
    layer = make_layer({"homes": [3, -9, 4]}, xy=XY[2:5])
    assert "“homes” is −9 for feature 2" in refusal("lookde", INPUT=layer, WEIGHT="homes")


def test_a_bandwidth_in_degrees_gets_a_caution_and_no_ranking(tmp_path):
    layer = make_layer({}, xy=XY[2:9])
    result = run("lookde", INPUT=layer, BANDWIDTH=0.2, REPORT=tmp_path / "report.html")
    assert "Finding Most features have no neighbour" in report_text(result["REPORT"])
    assert "does not vary" in report_text(result["REPORT"])
