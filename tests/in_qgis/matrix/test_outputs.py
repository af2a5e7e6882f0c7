"""Awkward destinations: taken names, repeated keys, shapefiles, and places that must be refused."""

import csv
import re
import zipfile

import pytest

from support.in_qgis import cells, drawn, legend, open_layer, report_text, run
from support.matrix import COUNT, assert_same, baseline, county, each, has

adds_fields = has("PREFIX")


@each(lambda subject: adds_fields(subject) and subject.name != "cleanoutliers")
def test_a_second_run_keeps_both_results_and_styles_the_new(subject, tmp_path):
    first = baseline(subject.name)
    outcome = subject.run(first.layer, OUTPUT=tmp_path / "again.gpkg")
    assert_same(outcome, first)
    assert_same(outcome, first, fields={name: f"{name}_2" for name in first.result_fields})
    rules = outcome.layer.renderer().rootRule().descendants()
    used = set(re.findall(r'"([^"]+)"', " ".join(rule.filterExpression() for rule in rules)))
    assert used and not used & set(first.result_fields)


@each(adds_fields)
def test_repeated_fid_values_lose_no_feature(subject, tmp_path):
    keys = [row // 2 for row in reversed(range(COUNT))]
    outcome = subject.run(subject.layer(county().changed(fid=keys)), OUTPUT=tmp_path / "out.gpkg")
    assert_same(outcome, baseline(subject.name))
    assert cells(outcome.layer, "fid") == keys
    assert cells(outcome.layer, "code") == county().columns["code"]


@each(adds_fields)
def test_a_shapefile_gets_short_names_a_key_and_a_style(subject, tmp_path):
    long_names = {"常住人口数量一": range(COUNT), "常住人口数量二": range(COUNT)}
    files = {"OUTPUT": tmp_path / "out.shp", "REPORT": tmp_path / "report.html"}
    outcome = subject.run(subject.layer(county().changed(**long_names)), PREFIX="first_", **files)
    key = re.search("fit the file: (.*)", outcome.log.text)[1]
    short = {full: name for name, full in (pair.split(" = ") for pair in key.split("; "))}
    assert all(f"{name} {full}" in report_text(files["REPORT"]) for full, name in short.items())
    assert cells(outcome.layer, short["常住人口数量二"]) == list(range(COUNT))
    assert cells(outcome.layer, "kind") == county().columns["kind"]

    expected = baseline(subject.name)
    full = {n: n if n in subject.numbers else f"first_{n}" for n in expected.result_fields}
    assert_same(outcome, expected, fields={n: short.get(f, f) for n, f in full.items()}, text=False)
    assert len(legend(files["OUTPUT"])) > 1
    assert drawn(files["OUTPUT"]) == COUNT


@each(adds_fields)
@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_formula_stays_text_in_a_spreadsheet(subject, extension, tmp_path):
    remarks = ["=1+1", "@SUM(A1)", "-2+3", "-5"] * (COUNT // 4)
    path = tmp_path / f"out.{extension}"
    subject.run(subject.layer(county().changed(remark=remarks)), OUTPUT=path)
    if extension == "csv":
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig") as file:
            written = [row["remark"] for row in csv.DictReader(file)]
        assert written[:4] == ["'=1+1", "'@SUM(A1)", "'-2+3", "-5"]
    else:
        assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
        assert cells(path, "remark") == remarks


@each(always=True)
def test_destinations_are_checked_before_the_work(subject, tmp_path):
    path = tmp_path / "in.gpkg"
    run("native:savefeatures", INPUT=subject.layer(county()), OUTPUT=path)
    before = path.read_bytes()
    (tmp_path / "link.gpkg").symlink_to(path)
    assert "is an input" in subject.refusal(str(path), OUTPUT=path)
    assert "is an input" in subject.refusal(open_layer(path), OUTPUT=tmp_path / "link.gpkg")
    assert "Cannot write" in subject.refusal(str(path), OUTPUT=path / "below a file.gpkg")
    assert "Cannot write" in subject.refusal(str(path), REPORT=tmp_path / "absent" / "r.html")
    assert "Two outputs" in subject.refusal(
        str(path), OUTPUT=tmp_path / "x.csv", REPORT=tmp_path / "x.csv"
    )
    assert "style file" in subject.refusal(str(path), OUTPUT=tmp_path / "in.shp")
    assert path.read_bytes() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.gpkg", "link.gpkg"]


@each(has("INPUT", "PREFIX"))
def test_an_output_may_join_its_input_in_one_geopackage(subject, tmp_path):
    path = tmp_path / "both.gpkg"
    run("native:package", LAYERS=[subject.layer(county())], OUTPUT=path)
    source = f"{path}|layername=villages"
    assert "is an input" in subject.refusal(
        source, OUTPUT=f"ogr:dbname='{path}' table=\"villages\""
    )
    outcome = subject.run(source, OUTPUT=f"ogr:dbname='{path}' table=\"result\" (geom)")
    assert_same(outcome, baseline(subject.name))
    assert len(legend(f"{path}|layername=result")) > 1
    assert cells(source, "code") == county().columns["code"]
