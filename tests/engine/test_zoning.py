from itertools import combinations

import geopandas
import numpy as np
import pygeoda
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from settlementlab.protocol.errors import Refusal
from settlementlab.stats import neighbours
from settlementlab.stats.progress import Progress
from settlementlab.stats.scaling import standardize
from settlementlab.tools.redcap.hierarchy import LINKAGES, spanning_tree
from settlementlab.tools.redcap.redcap import MinimumSize, comparable, find_zones
from support import data_path
from support.cases import AGEING

GUERRY_FIELDS = ["Crm_prs", "Crm_prp", "Litercy", "Donatns", "Infants", "Suicids"]
GUERRY_RATIOS = [0.422686, 0.385443, 0.394209, 0.339319, 0.376309]


def scatter(rows, seed):
    rng = np.random.default_rng(seed)
    xy = rng.random((rows, 2))
    return rng, xy, neighbours.delaunay(xy)


def is_connected(graph, members):
    return neighbours.parts(graph[members][:, members]).max() == 0


def squares(values):
    return np.sum((values - values.mean(axis=0)) ** 2)


def within(values, zone):
    return sum(squares(values[zone == number]) for number in np.unique(zone))


def warnings_of(*arguments, **options):
    sent = []
    zoning = find_zones(*arguments, **options, progress=Progress(lambda *event: sent.append(event)))
    return zoning, " ".join(text for kind, text in sent if kind == "warning")


@pytest.mark.parametrize(("linkage", "published"), list(zip(LINKAGES, GUERRY_RATIOS, strict=True)))
def test_guerry_gives_the_published_ratio_and_refinement_raises_it(linkage, published):
    frame = geopandas.read_file(data_path("guerry.gpkg"))
    values = standardize(frame[GUERRY_FIELDS].to_numpy(float))
    graph = neighbours.contiguity(frame.geometry.to_numpy())
    plain = find_zones(values, graph, zones=5, linkage=linkage, refined=False)
    assert plain.ratio == pytest.approx(published, abs=5e-7)
    assert plain.curve[4] == pytest.approx(1 - plain.ratio)
    assert find_zones(values, graph, zones=5, linkage=linkage).ratio > published + 0.005


def test_ward_gives_pygeodas_zones_on_the_massif_communes():
    frame = AGEING.frame().dropna(subset=AGEING.predictors)
    values = frame[AGEING.predictors].to_numpy(float)
    weights = pygeoda.queen_weights(pygeoda.open(frame[["geometry"]]))
    peer = pygeoda.redcap(8, weights, values.T.tolist(), "fullorder-wardlinkage", cpu_threads=1)
    graph = neighbours.contiguity(frame.geometry.to_numpy())
    ours = find_zones(standardize(values), graph, zones=8, refined=False)
    assert len(set(zip(ours.zone, peer["Clusters"], strict=True))) == 8 == ours.count


@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_tree_equals_the_definition_written_out(linkage):
    rng, _, graph = scatter(36, 0)
    values = rng.normal(size=(36, 3))
    apart = cdist(values, values, "sqeuclidean")
    linked = np.where(graph.toarray() > 0, apart, np.inf)
    cost = {
        "ward": lambda a, b: squares(values[a + b]) - squares(values[a]) - squares(values[b]),
        "average": lambda a, b: apart[np.ix_(a, b)].mean(),
        "complete": lambda a, b: apart[np.ix_(a, b)].max(),
        "single": lambda a, b: apart[np.ix_(a, b)].min(),
        "skater": lambda a, b: linked[np.ix_(a, b)].min(),
    }[linkage]
    clusters, expected = [[row] for row in range(36)], set()
    while len(clusters) > 1:
        touching = [ab for ab in combinations(clusters, 2) if linked[np.ix_(*ab)].min() < np.inf]
        a, b = min(touching, key=lambda ab: cost(*ab))
        expected.add(min((linked[i, j], min(i, j), max(i, j)) for i in a for j in b)[1:])
        clusters = [cluster for cluster in clusters if cluster not in (a, b)] + [a + b]
    tree = spanning_tree(values, graph, linkage)
    assert set(zip(*neighbours.pairs(tree), strict=True)) == expected


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 10_000),
    rows=st.integers(20, 150),
    zones=st.integers(0, 9),
    linkage=st.sampled_from(LINKAGES),
    share=st.floats(0, 0.3),
    weighted=st.booleans(),
    tied=st.booleans(),
)
def test_zones_are_connected_and_large_enough(seed, rows, zones, linkage, share, weighted, tied):
    rng, _, graph = scatter(rows, seed)
    values = rng.normal(size=(rows, 2)).round(0 if tied else 9)
    sizes = rng.integers(0, 500, rows).astype(float) if weighted else np.ones(rows)
    minimum = MinimumSize(share * sizes.sum(), sizes)
    result = find_zones(values, graph, zones=zones, linkage=linkage, minimum=minimum)
    for number in range(1, result.count + 1):
        members = np.flatnonzero(result.zone == number)
        assert is_connected(graph, members)
        assert sizes[members].sum() >= minimum.limit - 1e-6
    assert (np.diff(np.bincount(result.zone)[1:]) <= 0).all()
    assert result.ratio == pytest.approx(1 - within(values, result.zone) / squares(values))
    assert result.ratio >= result.unrefined_ratio - 1e-12


def test_refinement_leaves_no_allowed_move_that_would_gain():
    rng, _, graph = scatter(120, 1)
    values = rng.normal(size=(120, 2))
    zone = find_zones(values, graph, zones=4, minimum=MinimumSize(10)).zone
    for row, other in zip(*graph.nonzero(), strict=True):
        moved = np.where(np.arange(120) == row, zone[other], zone)
        left = np.flatnonzero(moved == zone[row])
        if zone[row] != zone[other] and len(left) >= 10 and is_connected(graph, left):
            assert within(values, moved) >= within(values, zone) - 1e-9


@pytest.mark.parametrize("planted", [2, 4, 6])
def test_the_elbow_finds_planted_zones(planted):
    rng, xy, graph = scatter(600, 2)
    truth = (xy[:, 0] * planted).astype(int)
    result = find_zones(np.eye(planted)[truth] + rng.normal(0, 0.1, (600, planted)), graph)
    assert result.count == planted == len(set(zip(result.zone, truth, strict=True)))


def test_fewer_zones_than_asked_come_with_the_reason():
    rng, xy, graph = scatter(40, 3)
    zoning, said = warnings_of((xy[:, :1] > 0.5) * 0.1, graph, zones=5, minimum=MinimumSize(2))
    assert zoning.count == 2
    assert "all alike" in said
    zoning, said = warnings_of(rng.random((40, 2)), graph, zones=5, minimum=MinimumSize(15))
    assert zoning.count <= 2
    assert "minimum size" in said


def test_fields_that_share_a_unit_keep_their_relative_spreads():
    values = standardize(np.random.default_rng(4).normal(size=(50, 4))) * [10, 1, 0, 700]
    spreads = comparable(values, np.array([True, True, True, False])).std(axis=0)
    np.testing.assert_allclose(spreads / [spreads[1], spreads[1], 1, 1], [10, 1, 0, 1])


def test_impossible_requests_are_refused():
    _, xy, graph = scatter(30, 5)
    with pytest.raises(Refusal, match="constant"):
        find_zones(np.ones((30, 2)), graph)
    with pytest.raises(Refusal, match="more than the whole layer"):
        find_zones(xy, graph, minimum=MinimumSize(31))
