import numpy as np
import pytest
import shapely

from settlementlab.stats.outlines import zone_outlines

CORNERS = np.mgrid[:4, :4].reshape(2, -1).T * 1000.0
WEST_AND_EAST = np.where(CORNERS[:, 0] < 3000, 1, 2)


@pytest.mark.parametrize("gap", [0, 0.2, -0.2])
def test_members_dissolve_into_one_ring_despite_gaps_and_overlaps(gap):
    squares = shapely.box(*CORNERS.T, *(CORNERS + 1000 - gap).T)
    outlines = zone_outlines(WEST_AND_EAST, CORNERS + 500, squares)
    np.testing.assert_allclose(shapely.area(outlines), [12e6, 4e6], rtol=1e-3)
    np.testing.assert_allclose(shapely.length(outlines), [14e3, 10e3], rtol=1e-3)


def test_an_invalid_member_is_kept():
    squares = shapely.box(*CORNERS.T, *(CORNERS + 1000).T)
    squares[0] = shapely.Polygon([(0, 0), (1000, 1000), (1000, 0), (0, 1000)])
    outline = zone_outlines(WEST_AND_EAST, CORNERS + 500, squares)[0]
    assert outline.is_valid
    assert outline.area == pytest.approx(11.5e6, rel=1e-3)


@pytest.mark.parametrize("squash", [1, 0], ids=["scattered", "on a line"])
def test_points_lie_in_their_own_zone_and_no_other(squash):
    xy = np.random.default_rng(0).random((200, 2)) * [1e4, 1e4 * squash]
    xy[:5] = xy[0]
    zone = 1 + (xy[:, 0] // 3400).astype(int)
    inside = shapely.contains_xy(zone_outlines(zone, xy, None)[:, None], *xy.T)
    np.testing.assert_array_equal(inside, zone == np.array([[1], [2], [3]]))
