import numpy as np
import pytest
from osgeo import gdal

from support.in_qgis import ORIGIN, legend, make_layer, run

XY = np.random.default_rng(0).normal(0, 8000, (120, 2)) * (1, 0.5)
XY[1] = XY[0]


@pytest.mark.parametrize("kernel", [0, 1])
def test_the_raster_integrates_to_the_count_and_lies_over_the_points(tmp_path, kernel):
    result = run(
        "lookde",
        INPUT=make_layer({}, xy=XY),
        KERNEL=kernel,
        RASTER=tmp_path / "d.tif",
        OUTPUT=tmp_path / "d.gpkg",
    )
    assert "villages per km²" in " ".join(legend(result["OUTPUT"]))
    raster = gdal.Open(result["RASTER"])
    west, cell, _, north, _, _ = raster.GetGeoTransform()
    counts = raster.ReadAsArray().astype(float) * cell**2 / 1e6
    row, column = (np.indices(counts.shape) + 0.5) * cell
    assert counts.sum() == pytest.approx(120, rel=1e-6)
    centre = [np.average(axis, weights=counts) for axis in (west + column, north - row)]
    assert centre == pytest.approx(XY.mean(axis=0) + ORIGIN, abs=0.1)
