import geopandas as gpd
import numpy as np
import pytest
import shapely
from pyproj import Geod, Transformer

from settlementlab.data.ground import centres, choose_ground
from settlementlab.data.table import Table
from settlementlab.protocol.errors import Refusal
from settlementlab.stats.progress import SILENT


def points(xy, crs):
    return Table.of_frame(gpd.GeoDataFrame(geometry=shapely.points(xy), crs=crs), "villages")


@pytest.mark.parametrize(
    ("crs", "middle"),
    [
        ("EPSG:4326", (119, 28)),
        ("EPSG:4490", (119, 28)),
        ("EPSG:3857", (119, 28)),
        ("EPSG:3857", (20, 68)),
        ("EPSG:4549", (119, 28)),
        ("EPSG:4549", (104, 30)),
        ("EPSG:2263", (-74, 41)),
        ("EPSG:4807", (2, 46)),
        ("EPSG:4326", (180, -17)),
    ],
)
def test_distances_are_those_on_the_ellipsoid(crs, middle):
    degrees = np.random.default_rng(1).uniform(-1.5, 1.5, (60, 2)) + middle
    degrees[:, 0] = (degrees[:, 0] + 180) % 360 - 180
    to_layer = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    table = points(np.column_stack(to_layer.transform(*degrees.T)), crs)
    xy = centres(choose_ground(table, SILENT).shapes(table))
    true = Geod(ellps="WGS84").inv(*degrees[:30].T, *degrees[30:].T)[2]
    np.testing.assert_allclose(np.hypot(*(xy[:30] - xy[30:]).T), true, rtol=0.002)


def test_a_true_projected_crs_is_used_as_it_is():
    xy = np.array([[500_000.0, 3_100_000], [520_000, 3_130_000]])
    table = points(xy, "EPSG:4549")
    assert centres(choose_ground(table, SILENT).shapes(table)).tolist() == xy.tolist()


@pytest.mark.parametrize(
    ("xy", "crs"),
    [
        ([[500_000, 3_100_000], [520_000, 3_130_000]], "EPSG:4326"),
        ([[28.1, 119.2], [28.4, 119.9]], "EPSG:4326"),
        ([[119.2, 28.1], [119.9, 28.4]], "EPSG:4549"),
    ],
)
def test_coordinates_that_do_not_fit_the_crs_are_refused(xy, crs):
    with pytest.raises(Refusal, match="do not fit its CRS"):
        choose_ground(points(np.array(xy, dtype=float), crs), SILENT)
