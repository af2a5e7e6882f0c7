import numpy as np
import shapely

from settlementlab.tools.deriveindicators.proximity import count_within, nearest_features


def test_the_nearest_of_long_lines_equals_a_search_through_all():
    rng = np.random.default_rng(0)
    rivers = shapely.linestrings(rng.normal(size=(6, 300, 2)).cumsum(axis=1))
    rivers[0] = shapely.multilinestrings([rivers[0], shapely.linestrings([[30, 30], [40, 30]])])
    xy = rng.uniform(-40, 40, (2500, 2))
    every = shapely.distance(shapely.points(xy)[:, None], rivers)
    found = nearest_features(xy, rivers)
    np.testing.assert_allclose(found.distance, every.min(axis=1))
    assert np.array_equal(found.feature, every.argmin(axis=1))


def test_a_site_in_a_polygon_is_at_no_distance_and_ties_go_to_the_first():
    shapes = np.array([shapely.Point(16, 5), shapely.box(0, 0, 10, 10)])
    found = nearest_features(np.array([[5.0, 5], [13, 5]]), shapes)
    assert (list(found.distance), list(found.feature)) == ([0, 3], [1, 0])


def test_events_are_counted_up_to_the_radius_itself():
    events = np.array(
        [
            shapely.MultiPoint([(3, 4), (0, 1), (9, 9)]),
            shapely.box(-9, -9, 9, 9),
            shapely.Point(6, 0),
        ]
    )
    assert list(count_within(np.array([[0.0, 0], [50, 0]]), events, 5)) == [3, 0]
