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


@pytest.mark.parametrize(
    ("middle", "crs"),
    [((5e5, 3e6), "EPSG:4547"), ((40.5e6, 3e6), "EPSG:4528"), ((7e5, 6.3e6), "EPSG:2154")],
)
def test_swapped_axes_are_refused(middle, crs):
    xy = np.random.default_rng(1).uniform(0, 5e4, (30, 2)) + middle
    choose_ground(points(xy, crs), SILENT)
    with pytest.raises(Refusal, match="X and Y seem to be swapped"):
        choose_ground(points(xy[:, ::-1], crs), SILENT)


def with_one_more(place):
    """Degrees if the place looks like them, and otherwise metres."""
    corner, size = ((119.2, 28.1), 0.3) if 0 < max(place) < 2000 else ((5e5, 3.1e6), 3e4)
    xy = np.random.default_rng(1).uniform(0, size, (40, 2)) + corner
    return points(np.r_[xy, [place]], "EPSG:4326" if size < 1 else "EPSG:4549")


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ((0, 0), "0, 0"),
        ((3_110_000, 510_000), "swapped"),
        ((28.2, 119.3), "swapped"),
        ((51_234, 3_110_000), "digit"),
        ((12_345, 3_110_000), "digit"),
        ((512_345, 311_000), "digit"),
        ((40_512_345, 3_110_000), "digit"),
        ((19.3, 28.2), "digit"),
        ((11.93, 28.2), "digit"),
        ((119.3, 2.2), "digit"),
        ((1193.1, 28.2), "digit"),
        ((-119.3, 28.2), "sign"),
        ((119.3, 0), "missing"),
    ],
)
def test_a_mistyped_position_is_a_stray(place, cause):
    table = with_one_more(place)
    assert list(table.strays) == [40] and cause in table.strays[40]
    assert choose_ground(table, SILENT).shapes(table)[40] is None


@pytest.mark.parametrize(
    "place", [(122.5, 28.2), (114.3, 10.4), (800_000, 3_110_000), (5.1e5, 2.2e6)]
)
def test_a_remote_island_is_no_stray(place):
    assert with_one_more(place).strays == {}


def test_many_villages_may_lie_at_the_origin_but_a_true_one_stays():
    xy = np.random.default_rng(1).uniform(-1, 1, (40, 2))
    assert points(np.r_[xy, [[0, 0]]], "EPSG:4326").strays == {}
    far = np.r_[xy + np.array([119, 28]), np.zeros((30, 2))]
    assert list(points(far, "EPSG:4326").strays) == list(range(40, 70))
