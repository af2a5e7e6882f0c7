import numpy as np
import pytest

from support.in_qgis import Log, cells, legend, make_layer, numbers, open_layer, report_text, run

TABLES = dict.fromkeys(("CORRELATIONS", "COEFFICIENTS", "SENSITIVITY"), "TEMPORARY_OUTPUT")


def test_townships_become_one_styled_polygon_each(demo, tmp_path):
    found = run(
        "groupanalysis",
        INPUT=demo["OUTPUT"],
        TARGET="hollow_pop",
        GROUP="township",
        FIELDS=["town_gdp"],
        OUTPUT=tmp_path / "groups.gpkg",
        REPORT=tmp_path / "report.html",
        **TABLES,
    )
    township, y = np.array(cells(demo["OUTPUT"], "township")), numbers(demo["OUTPUT"], "hollow_pop")
    members = [y[township == name] for name in cells(found["OUTPUT"], "group")]
    for field, statistic in (("count", len), ("mean", np.mean), ("median", np.median)):
        assert numbers(found["OUTPUT"], field) == pytest.approx([statistic(m) for m in members])
    r = np.corrcoef(*(numbers(found["OUTPUT"], field) for field in ("mean", "mean_town_gdp")))[0, 1]
    assert cells(found["COEFFICIENTS"], "beta") == [pytest.approx(r)]
    assert found["R2"] == pytest.approx(r**2)
    assert cells(found["SENSITIVITY"], "left_out") == cells(found["OUTPUT"], "group")

    def area(output):
        return sum(feature.geometry().area() for feature in open_layer(output).getFeatures())

    assert area(found["OUTPUT"]) == pytest.approx(area(demo["OUTPUT"]))
    assert any("Mean of" in label for label in legend(found["OUTPUT"]))
    assert "need not hold for single villages" in report_text(found["REPORT"])


@pytest.mark.parametrize("fields", [[], ["gdp"]])
def test_three_groups_are_summarised_without_a_regression(fields, tmp_path):
    columns = {
        "county": ["A", "a ", "B", "B", "C", None],
        "y": [1, 3, 5, None, 9, 100],
        "gdp": [7, None, 8, 8, 9, 1],
    }
    log = Log()
    given = {"TARGET": "y", "GROUP": "county", "FIELDS": fields, "REPORT": tmp_path / "r.html"}
    found = run("groupanalysis", log, INPUT=make_layer(columns), **given, **TABLES)
    assert cells(found["OUTPUT"], "mean") == [2, 5, 9]
    assert cells(found["CORRELATIONS"], "rho")[:1] == [1] * len(fields)
    assert cells(found["COEFFICIENTS"], "beta") == []
    assert ("at least 5 groups" in log.text) == bool(fields)
