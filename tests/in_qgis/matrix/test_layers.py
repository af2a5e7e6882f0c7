"""Awkward layers: order, selections, CRSs, geometry and neighbours."""

import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from support.in_qgis import ORIGIN, cells, run
from support.matrix import (
    COUNT,
    SIDE,
    SPACING,
    Villages,
    assert_complete,
    assert_same,
    baseline,
    county,
    each,
    has,
    is_located,
    named,
    ring,
    squares,
)

FEET = "PROJ:+proj=tmerc +lon_0=120 +x_0=500000 +ellps=GRS80 +units=us-ft"
USES_CONTIGUITY = named("autocorrelation", "redcap", "summarizeclasses")


def polygons(subject, wkt, villages=None):
    return subject.layer(villages or county(), wkt=wkt)


@each(always=True)
def test_results_follow_their_features_and_repeat(subject):
    """Rows shuffled, fields reordered, and ids with gaps."""
    order = np.random.default_rng(3).permutation(COUNT)
    villages = county().take(np.repeat(order, 2))
    layer = subject.layer(Villages(dict(reversed(villages.columns.items())), villages.xy))
    layer.dataProvider().deleteFeatures(list(range(1, 2 * COUNT, 2)))
    before = [(f.id(), f.attributes(), f.geometry().asWkt()) for f in layer.getFeatures()]
    outcome = subject.run(layer)
    assert_same(outcome, baseline(subject.name))
    assert outcome.numbers == pytest.approx(baseline(subject.name).numbers)
    assert [(f.id(), f.attributes(), f.geometry().asWkt()) for f in layer.getFeatures()] == before
    if subject.per_feature:
        assert cells(outcome.layer, "code") == [f"v{row}" for row in order]
        assert [f.geometry().asWkt() for f in outcome.layer.getFeatures()] == [b[2] for b in before]


@each(has("INPUT"))
def test_selection_filter_edits_and_a_second_layer_are_honoured(subject, tmp_path):
    villages = county().take([*range(COUNT), 0, 1])
    villages.columns["code"][COUNT:] = ["filtered", "unselected"]
    true_value, villages.columns["a"][0] = villages.columns["a"][0], -1.0
    path = tmp_path / "two.gpkg"
    first, second = subject.layer(county().take(range(5)), name="x"), subject.layer(villages)
    run("native:package", LAYERS=[first, second], OUTPUT=path)

    project, context = QgsProject(), QgsProcessingContext()
    context.setProject(project)
    layer = project.addMapLayer(QgsVectorLayer(f"{path}|layername=villages", "villages"))
    layer.setSubsetString("code <> 'filtered'")
    layer.selectByExpression("code <> 'unselected'")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("a"), true_value)
    outcome = subject.run(QgsProcessingFeatureSourceDefinition(layer.id(), True), context)
    layer.rollBack()
    assert_same(outcome, baseline(subject.name))
    assert not subject.per_feature or outcome.layer.featureCount() == COUNT


@each(is_located)
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", FEET], ids=["degrees", "web", "feet"])
def test_any_crs_gives_the_metric_result(subject, crs):
    crs = QgsCoordinateReferenceSystem(crs)
    moved = run("native:reprojectlayer", INPUT=subject.layer(county()), TARGET_CRS=crs)["OUTPUT"]
    moved.setName("villages")
    outcome = subject.run(moved)
    assert_same(outcome, baseline(subject.name), tolerance=0.01)
    assert not subject.per_feature or outcome.layer.crs() == crs


@each()
@pytest.mark.parametrize(
    ("lack", "remedy"),
    [({"crs": ""}, "Assign projection"), ({"xy": None}, "Create points layer")],
    ids=["crs", "geometry"],
)
def test_no_crs_or_no_geometry(subject, lack, remedy, tmp_path):
    layer = subject.layer(county(), **lack)
    if subject.name == "comparemodels" and "xy" in lack:
        assert "LAYERS" in subject.refusal(layer) or remedy in subject.refusal(layer)
    elif subject.located:
        assert remedy in subject.refusal(layer)
    elif subject.name == "summarizeclasses":
        assert "patch" in subject.run(layer).log.text.lower()
    else:
        assert_same(subject.run(layer, REPORT=tmp_path / "r.html"), baseline(subject.name))


@each(is_located)
def test_an_empty_geometry_is_left_out(subject):
    villages = county().take([*range(COUNT), 0, 1])
    villages.columns["code"][COUNT:] = ["null", "empty"]
    wkt = [f"POINT({x} {y})" for x, y in villages.xy[:COUNT] + ORIGIN] + [None, "POINT EMPTY"]
    outcome = subject.run(subject.layer(villages, wkt=wkt))
    assert_same(outcome, baseline(subject.name))
    if subject.per_feature:
        assert "no geometry" in outcome.note("null") and "no geometry" in outcome.note("empty")


@each(is_located)
def test_multipart_curved_and_zm_geometry(subject):
    wkt = [
        f"MULTISURFACE ZM(CURVEPOLYGON ZM(COMPOUNDCURVE ZM({ring(corners, ' 5 6')})))"
        for corners in squares()
    ]
    outcome = subject.run(polygons(subject, wkt))
    assert_same(outcome, baseline(subject.name, polygons=True))
    assert not subject.per_feature or outcome.layer.wkbType() == Qgis.WkbType.MultiSurfaceZM


@each(is_located)
def test_invalid_geometry_follows_the_processing_setting(subject):
    rings = squares()
    rings[9] = rings[9][[0, 2, 1, 3, 0]]
    layer = polygons(subject, [f"POLYGON({ring(corners)})" for corners in rings])
    context = QgsProcessingContext()
    context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.AbortOnInvalid)
    assert "invalid geometry" in subject.refusal(layer, context=context)
    context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    # The bow tie keeps the square's corners and its centroid.
    assert_same(subject.run(layer, context), baseline(subject.name, polygons=True))


@each(is_located)
def test_stacked_points(subject):
    villages = county()
    villages.xy[:12] = villages.xy[0]
    outcome = subject.run(subject.layer(villages))
    assert_complete(outcome, baseline(subject.name))
    if subject.name == "lookde":
        eleven_others = 11 * 1e6 / (2 * np.pi * outcome.results["BANDWIDTH"] ** 2)
        assert outcome.column("loo_kde")["v0"] > eleven_others


@each(USES_CONTIGUITY)
def test_hairline_gaps_do_not_part_neighbours(subject):
    wkt = [f"POLYGON({ring(corners)})" for corners in squares(shrink=0.002)]
    assert_same(subject.run(polygons(subject, wkt)), baseline(subject.name, polygons=True), 1e-4)


@each(USES_CONTIGUITY)
def test_an_edge_needs_no_shared_vertex(subject):
    """Like bricks: a row is shifted by half a cell, once with its joints as vertices."""
    rings = [c + (SPACING / 2 * (row // SIDE % 2), 0) for row, c in enumerate(squares())]  # noqa: RUF005
    jointed = [np.insert(c, [1, 3], [c[:2].mean(0), c[2:4].mean(0)], axis=0) for c in rings]
    plain, expected = (
        subject.run(polygons(subject, [f"POLYGON({ring(c)})" for c in wall]))
        for wall in (rings, jointed)
    )
    assert_same(plain, expected)


@each(named("autocorrelation", "redcap"), always=True)
def test_an_island(subject):
    rings = squares()
    rings[-1] = rings[-1] + 3 * SPACING
    outcome = subject.run(polygons(subject, [f"POLYGON({ring(corners)})" for corners in rings]))
    island = f"v{COUNT - 1}"
    if subject.name == "redcap":
        assert outcome.column("zone")[island] is not None
        assert str(COUNT) in outcome.log.text or island in outcome.log.text
    else:
        classes = outcome.column("lisa_class")
        assert outcome.column("lisa_p")[island] is None
        assert list(classes.values()).count(classes[island]) == 1


@each(named("redcap"))
def test_fewer_zones_than_asked(subject):
    outcome = subject.run(subject.layer(county()), ZONES=10, MIN_SIZE=20)
    assert outcome.results["ZONE_COUNT"] == len(set(outcome.column("zone").values())) <= 3
    assert "minimum" in outcome.log.text


@each(has("INPUT"))
def test_title_rows_are_named_as_the_cause(subject, tmp_path):
    columns = county().columns
    lines = [",".join(map(str, row)) for row in (columns, *zip(*columns.values(), strict=True))]
    (tmp_path / "survey.csv").write_text("\n".join(["Survey,,,,,,", *lines]), encoding="utf-8")
    assert "title rows" in subject.refusal(tmp_path / "survey.csv")
