import numpy as np
import pytest

from support.in_qgis import Log, cells, make_layer, numbers, refusal, report_text, run


def test_a_plain_table_is_screened(tmp_path):
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    town = np.arange(60) % 6
    columns = {"a": a, "面积": b, "twice a": 2 * a, "gdp": town * 1.5, "town": town}
    log = Log()
    found = run(
        "screenpredictors",
        log,
        INPUT=make_layer(columns),
        PREDICTORS=list(columns)[:4],
        GROUP="town",
        CORRELATIONS="TEMPORARY_OUTPUT",
        REPORT=tmp_path / "report.html",
    )
    assert (found["RETAINED"], found["GROUP_FIELDS"]) == ("a;面积", "gdp")
    r = np.corrcoef(a, b)[0, 1]
    assert numbers(found["OUTPUT"], "tolerance")[:2] == pytest.approx(1 - r**2)
    assert cells(found["OUTPUT"], "retained") == [1, 1, 0, 0]
    assert numbers(found["CORRELATIONS"], "pearson") == pytest.approx([r, 1, r])
    assert "“twice a” is left out. It is too closely correlated with “a”." in log.text
    assert "constant within groups" in report_text(found["REPORT"])


def test_it_refuses_when_nothing_is_left():
    layer = make_layer({"flat": [3] * 9})
    assert "“flat” is left out" in refusal("screenpredictors", INPUT=layer, PREDICTORS=["flat"])
