import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.sparse.csgraph import floyd_warshall

import settlementlab
from settlementlab import Refusal
from support import data_path
from support.frames import ORIGIN, lines, points


def travel(villages, roads, destinations, **settings):
    """A kilometre takes 1 minute on a road, and 10 off it."""
    settings = {"speed": 60, "off_road_speed": 6, "report": False, **settings}
    return settlementlab.traveltime(villages, roads=roads, destinations=destinations, **settings)


def minutes(*layers, **settings):
    return pytest.approx(travel(*layers, **settings).layer["minutes"].tolist(), nan_ok=True)


def refused(*layers, **settings):
    with pytest.raises(Refusal) as caught:
        travel(*layers, **settings)
    return str(caught.value)


MAIN = [(0, 0), (10_000, 0)]
ACROSS = [(4000, -3000), (4000, 3000)]
START = points((0, 0))


def test_a_place_joins_the_nearest_point_along_a_road_and_that_stretch_counts():
    villages, town = points((3000, 200), (6000, -500)), points((0, 100), name=["Town"])
    layer = travel(villages, lines(MAIN), town, within=10).layer
    assert layer["minutes"].tolist() == pytest.approx([2 + 3 + 1, 5 + 6 + 1])
    assert layer["road_km"].tolist() == pytest.approx([3, 6])
    assert layer["off_road_km"].tolist() == pytest.approx([0.2, 0.5])
    assert layer["nearest"].tolist() == ["Town"] * 2 and layer["reachable"].tolist() == [1, 0]


def test_nobody_walks_to_the_road_for_a_destination_next_door():
    layer = travel(points((3000, 2000)), lines(MAIN), points((3100, 2000)), within=5).layer
    assert layer.loc[0, ["minutes", "road_km", "reachable"]].tolist() == pytest.approx([1, 0, 1])


def test_roads_that_cross_with_no_shared_vertex_meet():
    assert minutes(points((4000, 3000)), lines(MAIN, ACROSS), START) == [7]


@pytest.mark.parametrize(("end", "expected"), [(0, 7), (15, 7), (-15, 7), (200, np.nan)])
def test_an_end_that_stops_short_or_overshoots_is_joined(end, expected):
    roads = lines(MAIN, [(4000, 6000), (4000, end)])
    assert minutes(points((4000, 3000), (1000, 0)), roads, START) == [expected, 1]


def test_ends_that_face_each_other_are_joined_once():
    roads = lines([(0, 0), (2000, 0)], [(2020, 0), (5000, 0)])
    assert minutes(points((5000, 0)), roads, START) == [5]


def test_a_noded_network_keeps_its_bridge():
    roads = lines(MAIN, [MAIN[1], (10_000, 3000), ACROSS[1]], ACROSS)
    village = points((4000, -3000))
    assert minutes(village, roads, START) == [10 + 3 + 6 + 6]
    assert minutes(village, roads, START, crossings="junctions") == [7]


def test_a_stray_fragment_is_passed_over_and_an_island_is_named():
    fragment, island = [(2900, 350), (3100, 350)], [(0, 8000), (3000, 8000)]
    villages = points((3000, 300), (1000, 8000), (0, 90_000), name=["Near", "Isle", "Far"])
    result = travel(villages, lines(MAIN, fragment, island), START, name_field="name", report=True)
    assert result.layer["minutes"][0] == pytest.approx(3 + 3)
    assert (
        result.layer.loc[1:, ["minutes", "road_km", "nearest", "reachable"]].isna().all(axis=None)
    )
    assert "lead to no" in result.layer["note"][1] and result.values["UNREACHABLE"] >= 1
    assert "Isle" in " ".join(result.log) and "Isle" in result.report.html()


def test_each_layer_may_have_a_crs_of_its_own():
    villages, roads = points((4000, 3000)).to_crs(4326), lines(MAIN, ACROSS).to_crs(3857)
    found = travel(villages, roads, START.to_crs(32650)).layer["minutes"]
    assert found[0] == pytest.approx(7, rel=1e-4)


def test_speeds_come_from_the_road_then_its_class_then_the_setting():
    paths = [[(n * 1000, 0), (n * 1000 + 1000, 0)] for n in range(4)]
    roads = lines(*paths, grade=["Primary", "四级", "村道", "odd"], limit=[None, "0", "12", None])
    villages, given = points(*(path[1] for path in paths)), {"class_field": "grade", "speed": 10}
    assert minutes(villages, roads, START, **given) == [1, 3, 6, 12]
    assert minutes(villages, roads, START, **given, speed_field="limit") == [1, 3, 8, 14]
    assert minutes(villages.head(2), roads, START, **given, mode="ebike") == [2.4, 5.4]
    edited = travel(villages, roads, START, **given).tables["SPEEDS_USED"].assign(speed=120)
    assert minutes(villages, roads, START, **given, speeds=edited) == [0.5, 1, 1.5, 2]


def test_the_faster_of_two_roads_between_the_same_junctions_is_taken():
    roads = lines(MAIN, MAIN, [MAIN[0], (0, 1000), (10_000, 1000), MAIN[1]], kmh=[20, 30, 60])
    layer = travel(points(MAIN[1]), roads, START, speed_field="kmh").layer
    assert layer.loc[0, ["minutes", "road_km"]].tolist() == pytest.approx([12, 12])


def test_a_motorway_is_entered_only_at_its_junctions_and_a_footway_is_closed_to_cars():
    back = [MAIN[1], (10_000, 1000), (5000, 1000)]
    roads = lines(
        MAIN,
        back,
        [(5000, 1000), (0, 0)],
        [(0, 0), (-10, 0)],
        grade=["motorway", "primary", "footway", "primary"],
    )
    assert minutes(points((5000, 100)), roads, START, class_field="grade") == [9 + 6 + 6]


def test_each_kind_gets_its_own_fields():
    places = points(
        (0, 0), (5000, 0), (9000, 0), name=list("ABC"), kind=["town", "school", "School"]
    )
    result = travel(
        points((1000, 0), (8000, 0), town=["T1", "T2"]),
        lines(MAIN),
        places,
        kind_field="kind",
        within=4,
        group="town",
        report=True,
    )
    layer = result.layer.rename(columns=str.lower)
    assert result.values["TIME_FIELDS"].lower() == "minutes_school;minutes_town"
    assert layer["minutes_town"].tolist() == pytest.approx([1, 8])
    assert layer["minutes_school"].tolist() == pytest.approx([4, 1])
    assert layer["nearest"].tolist() == ["A", "C"] and layer["reachable_school"].tolist() == [1, 2]
    assert layer["reachable"].tolist() == [2, 2] and "T2" in result.report.html()


def test_a_plan_shortens_trips_and_lengthens_none():
    roads = lines([(0, 0), (8000, 0), (8000, 3000), (0, 3000)])
    villages = points((0, 3000), (5000, 400), (8000, 0))
    before = travel(villages, roads, START).layer
    link, spur = [(10, -100), (10, 3100)], [(8000, 500), (5000, 500)]
    after = travel(
        before, roads, START, new_roads=lines(link, spur), new_road_speed=6, replace=True
    )
    assert "minutes_2" not in after.layer
    assert after.layer["minutes"].tolist() == pytest.approx([19, 9, 8])
    assert minutes(villages, roads, START, new_roads=lines(link), new_road_speed=60) == [3.02, 9, 8]
    assert minutes(villages, roads, START, new_destinations=points((8000, 0))) == [11, 7, 0]


@pytest.mark.parametrize("seed", range(5))
def test_random_hand_drawn_roads_agree_with_geos_noding_and_floyd_warshall(seed):
    rng = np.random.default_rng(seed)
    roads = lines(*rng.uniform(0, 10_000, (8, 4, 2)))
    pieces = shapely.get_parts(shapely.node(shapely.multilinestrings(roads.geometry.array)))
    ends = np.array([shapely.get_coordinates(piece)[[0, -1]] for piece in pieces]) - ORIGIN
    nodes, pairs = np.unique(ends.reshape(-1, 2), axis=0, return_inverse=True)
    graph = np.full((len(nodes),) * 2, np.inf)
    np.minimum.at(graph, tuple(pairs.reshape(-1, 2).T), shapely.length(pieces) / 1000)
    targets = rng.choice(len(nodes), 4, replace=False)
    expected = floyd_warshall(graph, directed=False)[targets]
    layer = travel(points(*nodes), roads, points(*nodes[targets]), tolerance=0, within=5).layer
    np.testing.assert_allclose(layer["minutes"], expected.min(axis=0), atol=1e-4)
    np.testing.assert_allclose(layer["road_km"], expected.min(axis=0), atol=1e-4)
    assert layer["reachable"].tolist() == (expected <= 5).sum(axis=0).tolist()


def test_openstreetmap_is_read_as_noded():
    path = data_path("north_bayreuth.gpkg")
    places, roads = (gpd.read_file(path, layer=name) for name in ("places", "roads"))
    automatic, as_given = (
        travel(places, roads, places.head(3), class_field="highway", **settings)
        for settings in ({}, {"crossings": "bridges", "tolerance": 0})
    )
    np.testing.assert_allclose(automatic.layer["minutes"], as_given.layer["minutes"])


def test_what_cannot_be_routed_is_refused_with_the_cause():
    village, road = points((3000, 0)), lines(MAIN, grade=["odd"], zero=[0])
    assert "right CRS" in refused(village, lines([(0, 90_000), (900, 90_000)]), START)
    assert "as lines" in refused(village, START, START)
    assert "no road that can" in refused(village, road.head(0), START)
    assert "has a geometry" in refused(village, road, START.head(0))
    assert "known speed: odd" in refused(village, road, START, class_field="grade")
    assert "should hold speeds" in refused(village, road, START, speed_field="zero")
    table = pd.DataFrame({"class": ["odd"], "speed": ["fast"]})
    assert "“odd” needs a speed" in refused(village, road, START, class_field="grade", speeds=table)
    apart = lines(MAIN, [(0, 5000), (9000, 5000)])
    assert "2 separate parts" in refused(points((0, 5000)), apart, START)
