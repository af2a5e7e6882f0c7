"""One path through QGIS for each kind of awkward input. tests/engine/matrix has every algorithm."""

import csv
import re
import zipfile

import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from support.county import COUNT, ORIGIN, Villages, county, squares
from support.in_qgis import Log, cells, drawn, legend, open_layer, refusal, report_text, run

FEET = "PROJ:+proj=tmerc +lon_0=120 +x_0=500000 +ellps=GRS80 +units=us-ft"
FIELDS = ["a", "b", "c"]


def by_code(results, field):
    return dict(zip(*(cells(results["OUTPUT"], name) for name in ("code", field)), strict=True))


def index_of(layer, **changes):
    return run("entropyindex", INPUT=layer, **{"FIELDS": FIELDS, **changes})


@pytest.fixture(scope="module")
def index():
    return pytest.approx(by_code(index_of(county().layer()), "index"))


@pytest.fixture(scope="module")
def density():
    return by_code(run("lookde", INPUT=county().layer()), "loo_kde")


def ring(corners, extra=""):
    return "(" + ",".join(f"{x} {y}{extra}" for x, y in corners) + ")"


def test_results_follow_their_features_and_the_input_stays(index):
    order = np.random.default_rng(3).permutation(COUNT)
    villages = county().take(np.repeat(order, 2))
    layer = Villages(dict(reversed(villages.columns.items())), villages.xy).layer()
    layer.dataProvider().deleteFeatures(list(range(1, 2 * COUNT, 2)))
    before = [(f.id(), f.attributes(), f.geometry().asWkt()) for f in layer.getFeatures()]
    results = index_of(layer)
    assert by_code(results, "index") == index
    assert [(f.id(), f.attributes(), f.geometry().asWkt()) for f in layer.getFeatures()] == before
    output = results["OUTPUT"]
    assert cells(output, "code") == [f"v{row}" for row in order]
    assert [f.geometry().asWkt() for f in output.getFeatures()] == [row[2] for row in before]


def test_selection_filter_edits_and_a_second_layer_are_honoured(index, tmp_path):
    villages = county().take([*range(COUNT), 0, 1])
    villages.columns["code"][COUNT:] = ["filtered", "unselected"]
    true_value, villages.columns["a"][0] = villages.columns["a"][0], -1.0
    path = tmp_path / "two.gpkg"
    first = county().take(range(5)).layer(name="x")
    run("native:package", LAYERS=[first, villages.layer()], OUTPUT=path)

    project, context = QgsProject(), QgsProcessingContext()
    context.setProject(project)
    layer = project.addMapLayer(QgsVectorLayer(f"{path}|layername=villages", "villages"))
    layer.setSubsetString("code <> 'filtered'")
    layer.selectByExpression("code <> 'unselected'")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("a"), true_value)
    results = index_of(QgsProcessingFeatureSourceDefinition(layer.id(), True), context=context)
    layer.rollBack()
    assert by_code(results, "index") == index


def test_gaps_units_and_numbers_as_text(index):
    villages = county().take([*range(COUNT), 0, 1, 2])
    villages.columns["code"][COUNT:] = ["null", "nan", "word"]
    villages.columns["b"][COUNT : COUNT + 2] = [None, np.nan]
    typed = [f"约{value}km" for value in villages.columns["a"][:-1]]
    results = index_of(villages.changed(a=[*typed, "无"]).layer())
    found = by_code(results, "index")
    assert [found.pop(code) for code in ("null", "nan", "word")] == [None] * 3
    assert found == index and "no value in a" in by_code(results, "note")["word"]


def test_a_refusal_names_the_village():
    names = [f"第{row}村" for row in range(COUNT)]
    villages = county().changed(村名=names, a=["约三成", *map(str, county().columns["a"][1:])])
    assert "第0村 (v0) has “约三成”" in refusal(
        "entropyindex", INPUT=villages.layer(), FIELDS=FIELDS
    )


def test_copies_in_a_geopackage_count_once_although_their_fid_differs(density, tmp_path):
    doubled = county().take(2 * list(range(COUNT)))
    layer = Villages({name: doubled.columns[name] for name in "ab"}, doubled.xy).layer()
    run("native:savefeatures", INPUT=layer, OUTPUT=tmp_path / "twice.gpkg")
    output = run("lookde", INPUT=tmp_path / "twice.gpkg")["OUTPUT"]
    assert cells(output, "loo_kde") == pytest.approx(2 * list(density.values()))


def test_cleaning_keeps_codes_and_leaves_out_an_empty_row(tmp_path):
    codes = {"post": [f"0{7000 + n}" for n in range(COUNT)], "card": range(10**17, 10**17 + COUNT)}
    villages = county().changed(**codes)
    empty = Villages({name: [*values, None] for name, values in villages.columns.items()}, None)
    output = run("cleanoutliers", INPUT=empty.layer(), FIELDS=["a", *codes])["OUTPUT"]
    assert all(cells(output, name) == empty.columns[name] for name in codes)
    assert cells(output, "cleaning")[-2:] == ["No problem found", None]


def test_townships_of_one_name_and_spellings_of_a_label():
    villages = county()
    villages.xy[COUNT // 2 :] += (0, 60_000)
    same = {"Town 0": "城关镇", "Town 7": " 城关镇"}
    towns = [same.get(town, town) for town in villages.columns["town"]]
    layer = villages.changed(town=towns, county=["A"] * 32 + ["B"] * 32).layer()
    output = run("groupanalysis", INPUT=layer, TARGET="y", GROUP="town")["OUTPUT"]
    assert cells(output, "group")[-2:] == ["城关镇 (A)", "城关镇 (B)"]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", FEET], ids=["degrees", "web", "feet"])
def test_any_crs_gives_the_metric_result(density, crs):
    crs = QgsCoordinateReferenceSystem(crs)
    moved = run("native:reprojectlayer", INPUT=county().layer(), TARGET_CRS=crs)["OUTPUT"]
    results = run("lookde", INPUT=moved)
    assert by_code(results, "loo_kde") == pytest.approx(density, rel=0.01)
    assert results["OUTPUT"].crs() == crs


def test_no_crs_no_geometry_and_swapped_axes(index):
    assert "Assign projection" in refusal("lookde", INPUT=county().layer(crs=""))
    assert "Create points layer" in refusal("lookde", INPUT=county().layer(xy=None))
    assert by_code(index_of(county().layer(xy=None)), "index") == index
    swapped = run("native:swapxy", INPUT=county().layer())["OUTPUT"]
    assert "X and Y seem to be swapped" in refusal("lookde", INPUT=swapped)


def test_a_stray_and_empty_geometries_are_left_out(density):
    odd = {"null": None, "empty": "POINT EMPTY", "stray": "POINT(0 0)"}
    villages, log = county().take([*range(COUNT), 0, 1, 2]), Log()
    villages.columns["code"][COUNT:] = list(odd)
    wkt = [*(f"POINT({x} {y})" for x, y in villages.xy[:COUNT] + ORIGIN), *odd.values()]
    found = by_code(run("lookde", log, INPUT=villages.layer(wkt=wkt)), "loo_kde")
    assert [found.pop(code) for code in odd] == [None] * 3
    assert found == pytest.approx(density) and "position of stray" in log.text


def test_multipart_curved_and_zm_geometry():
    plain = [f"POLYGON({ring(corners)})" for corners in squares()]
    curved = [
        f"MULTISURFACE ZM(CURVEPOLYGON ZM(COMPOUNDCURVE ZM({ring(corners, ' 5 6')})))"
        for corners in squares()
    ]
    expected, found = (run("lookde", INPUT=county().layer(wkt=wkt)) for wkt in (plain, curved))
    assert by_code(found, "loo_kde") == pytest.approx(by_code(expected, "loo_kde"))
    assert found["OUTPUT"].wkbType() == Qgis.WkbType.MultiSurfaceZM


def test_odd_names_and_labels_work_and_stay_text(tmp_path):
    odd = {"Core": 'Core\'s "<script>"', "Fringe": "Fringe\\ [% 1 %]"}
    name = '面积[亩] "it\'s" [% 1 %]'
    villages = county().changed(**{name: [odd.get(k, k) for k in county().columns["kind"]]})
    folder = tmp_path / "村 庄"
    folder.mkdir()
    files = {"OUTPUT": folder / "结果 1.gpkg", "REPORT": folder / "报告 1.html"}
    run("summarizeclasses", INPUT=villages.layer(name="<script>"), TARGET=name, **files)
    assert "<script" not in files["REPORT"].read_text(encoding="utf-8")
    assert "“<script>”" in report_text(files["REPORT"])
    assert all(any(label in entry for entry in legend(files["OUTPUT"])) for label in odd.values())
    assert drawn(files["OUTPUT"]) == COUNT


def test_a_second_run_keeps_both_results_and_styles_the_new(index, tmp_path):
    results = index_of(index_of(county().layer())["OUTPUT"], OUTPUT=tmp_path / "again.gpkg")
    assert by_code(results, "index") == index and by_code(results, "index_2") == index
    layer = open_layer(results["OUTPUT"])
    assert "index_2" in layer.renderer().dump() and drawn(layer) == COUNT


def test_repeated_fid_values_lose_no_feature(index, tmp_path):
    keys = [row // 2 for row in reversed(range(COUNT))]
    results = index_of(county().changed(fid=keys).layer(), OUTPUT=tmp_path / "out.gpkg")
    assert by_code(results, "index") == index and cells(results["OUTPUT"], "fid") == keys


def test_a_shapefile_gets_short_names_a_key_and_a_style(index, tmp_path):
    long_names, log = {"常住人口数量一": range(COUNT), "常住人口数量二": range(COUNT)}, Log()
    files = {"OUTPUT": tmp_path / "out.shp", "REPORT": tmp_path / "report.html"}
    layer = county().changed(**long_names).layer()
    results = index_of(layer, feedback=log, PREFIX="first_", **files)
    key = re.search("fit the file: (.*)", log.text)[1]
    short = {full: name for name, full in (pair.split(" = ") for pair in key.split("; "))}
    assert all(f"{name} {full}" in report_text(files["REPORT"]) for full, name in short.items())
    assert cells(files["OUTPUT"], short["常住人口数量二"]) == list(range(COUNT))
    assert by_code(results, short["first_index"]) == index
    assert len(legend(files["OUTPUT"])) > 1 and drawn(files["OUTPUT"]) == COUNT


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_formula_stays_text_in_a_spreadsheet(extension, tmp_path):
    remarks = ["=1+1", "@SUM(A1)", "-2+3", "-5"] * (COUNT // 4)
    path = tmp_path / f"out.{extension}"
    index_of(county().changed(remark=remarks).layer(), OUTPUT=path)
    if extension == "csv":
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig") as file:
            written = [row["remark"] for row in csv.DictReader(file)]
        assert written[:4] == ["'=1+1", "'@SUM(A1)", "'-2+3", "-5"]
    else:
        assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
        assert cells(path, "remark") == remarks


def test_destinations_are_checked_before_the_work(tmp_path):
    path = tmp_path / "in.gpkg"
    run("native:savefeatures", INPUT=county().layer(), OUTPUT=path)
    before = path.read_bytes()
    (tmp_path / "link.gpkg").symlink_to(path)
    for outputs, cause in [
        ({"OUTPUT": path}, "is an input"),
        ({"OUTPUT": tmp_path / "link.gpkg"}, "is an input"),
        ({"OUTPUT": path / "below a file.gpkg"}, "Cannot write"),
        ({"REPORT": tmp_path / "absent" / "r.html"}, "Cannot write"),
        ({"OUTPUT": tmp_path / "x.csv", "WEIGHTS": tmp_path / "x.csv"}, "Two outputs"),
        ({"OUTPUT": tmp_path / "in.shp"}, "style file"),
    ]:
        assert cause in refusal("entropyindex", INPUT=path, FIELDS=FIELDS, **outputs)
    assert path.read_bytes() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.gpkg", "link.gpkg"]


def test_too_many_features_are_refused_unread_with_the_stated_limit(tmp_path):
    """The layer claims a billion features and holds 64."""
    source = run("native:savefeatures", INPUT=county().layer(), OUTPUT=tmp_path / "endless.gpkg")
    (tmp_path / "endless.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="endless">'
        f"<SrcDataSource>{source['FILE_PATH']}</SrcDataSource>"
        "<FeatureCount>1000000000</FeatureCount></OGRVRTLayer></OGRVRTDataSource>"
    )
    message = refusal("cleanoutliers", INPUT=tmp_path / "endless.vrt", FIELDS=FIELDS)
    algorithm = QgsApplication.processingRegistry().algorithmById("settlementlab:cleanoutliers")
    stated = re.search(r"Up to ([\d,]+)", algorithm.shortHelpString())[1]
    assert "1,000,000,000" in message and f"limit is {stated}" in message


def test_two_surveys_and_a_saved_scale(tmp_path):
    earlier, model = county(), tmp_path / "scale.slmodel"
    later = earlier.changed(a=0.7 * np.array(earlier.columns["a"])).take(range(1, COUNT)).layer()
    outputs = {"OUTPUT": tmp_path / "change.gpkg", "UNMATCHED": "memory:"}
    given = {"INPUT": later, "BEFORE": earlier.layer(xy=None), "KEY_FIELD": "code"}
    results = run("comparesurveys", **given, FIELDS=FIELDS, **outputs)
    assert max(cells(results["OUTPUT"], "change")) < 0 and drawn(results["OUTPUT"]) == COUNT - 1
    assert cells(results["UNMATCHED"], "code") == ["v0"]
    first = by_code(index_of(earlier.layer(), MODEL=model), "index")
    applied = by_code(run("applymodel", INPUT=later, MODEL=model), "index")
    assert all(value < first[code] for code, value in applied.items())
