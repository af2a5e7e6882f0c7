import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qgis import processing
from qgis.core import QgsProcessingModelAlgorithm

from support import ROOT
from support.in_qgis import (
    Log,
    cells,
    legend,
    make_layer,
    numbers,
    open_layer,
    refusal,
    report_text,
    run,
)
from support.known_effects import NAMES, known_effects

PREDICTORS = [*NAMES[:3], "soil"]
SHAP = [f"shap_{name}" for name in PREDICTORS]
FIXED = {"BANDWIDTH": 25, "MAX_DEPTH": 3, "TREES": 15}


def villages(rows, *, reverse=False, **changes):
    """The first has no outcome, and the second has a gap in a predictor."""
    case = known_effects(rows, seed=0)
    columns = {
        "y": [None, *(case.y + 3 * (np.arange(rows) % 3 == 1))[1:]],
        **{name: list(values) for name, values in zip(NAMES, case.X.T, strict=True)},
        "soil": [["clay", "loam", "砂土"][row % 3] for row in range(rows)],
        **changes,
    }
    columns["slope"][1] = None
    return make_layer(dict(reversed(columns.items())) if reverse else columns, xy=case.xy)


def assert_shap_adds_up(output, fields):
    parts = [numbers(output, field) for field in (*fields, "shap_location", "shap_base")]
    assert_allclose(np.sum(parts, axis=0), numbers(output, "predicted"), atol=1e-9)
    assert len(set(cells(output, "shap_base")) - {None}) == 1


@pytest.fixture(scope="module", params=[0, 1], ids=["anchored", "per feature"])
def fitted(request, tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("gwxgboost"), Log()
    files = {"OUTPUT": folder / "factors.gpkg", "MODEL": folder / "factors.slmodel"}
    given = {"INPUT": villages(90), "TARGET": "y", "PREDICTORS": PREDICTORS, **FIXED}
    return {**run("gwxgboost", log, METHOD=request.param, **given, **files), "log": log}


def test_the_fields_agree_with_one_another(fitted):
    output = fitted["OUTPUT"]
    assert fitted["SHAP_FIELDS"].split(";") == SHAP
    assert_shap_adds_up(output, SHAP)
    y, predicted, held_out = (numbers(output, f)[1:] for f in ("y", "predicted", "predicted_cv"))
    assert_allclose(numbers(output, "residual")[1:], y - predicted)
    assert fitted["CV_R2"] == pytest.approx(1 - np.mean((y - held_out) ** 2) / y.var())
    assert 0.4 < fitted["CV_R2"] < 1 - np.mean((y - predicted) ** 2) / y.var()
    largest = np.abs([numbers(output, field)[1:] for field in SHAP]).argmax(axis=0)
    assert cells(output, "top_driver") == [None, *np.array(PREDICTORS)[largest]]
    assert "no value in y" in cells(output, "note")[0]


def test_the_log_and_the_styles_name_what_was_done(fitted):
    assert fitted["BANDWIDTH"] == 25
    assert "Bandwidth: 25 neighbours" in fitted["log"].text
    assert "soil" in legend(fitted["OUTPUT"])
    styles = open_layer(fitted["OUTPUT"]).listStylesInDatabase()[2]
    assert set(styles) == {*SHAP, "shap_location", "top_driver"}


def test_a_saved_model_repeats_the_fields(fitted):
    applied = run("applymodel", INPUT=villages(90, reverse=True), MODEL=fitted["MODEL"])["OUTPUT"]
    for field in ("predicted", "shap_location", "shap_base", *SHAP):
        assert_array_equal(numbers(applied, field)[1:], numbers(fitted["OUTPUT"], field)[1:])
    assert np.isfinite(numbers(applied, "predicted")[0])


def test_thirty_random_rows_are_not_presented_as_a_fit(tmp_path):
    noise, log = np.random.default_rng(5).normal(size=30), Log()
    layer = villages(30, y=noise, flat=[1] * 30, twin=np.arange(30), triplet=np.arange(30) * 2)
    fields = [*PREDICTORS, "flat", "twin", "triplet"]
    run("gwxgboost", log, INPUT=layer, TARGET="y", PREDICTORS=fields, REPORT=tmp_path / "r.html")
    for warning in (
        "Do not rely on its SHAP maps",
        "“flat” is constant",
        "“twin” repeats “triplet”",
    ):
        assert warning in log.text
    assert "may show only noise" in report_text(tmp_path / "r.html")


def test_constant_predictors_alone_are_refused():
    layer = villages(30, flat=[1] * 30)
    assert "constant (flat)" in refusal("gwxgboost", INPUT=layer, TARGET="y", PREDICTORS=["flat"])


def test_a_model_file_chains_cleaning_boosting_and_zoning(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from workflows.builder import Builder

    from settlement_lab.plugin.settlementlab.tools import common

    chain = Builder("Chain", summary="", help="", tags="")
    layer, fields = chain.input("INPUT", common.villages()), ";".join(NAMES[:3])
    clean = chain.step("clean", "cleanoutliers", INPUT=layer, FIELDS=fields)
    boost = chain.step(
        "boost", "gwxgboost", INPUT=clean["OUTPUT"], TARGET="y", PREDICTORS=fields, **FIXED
    )
    zone = chain.step("zone", "redcap", INPUT=boost["OUTPUT"], FIELDS=boost["SHAP_FIELDS"], ZONES=3)
    chain.output("OUTPUT", "zones", zone)
    chain.save(tmp_path / "chain.model3")

    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(tmp_path / "chain.model3"))
    typed = [str(value) for value in known_effects(90, seed=0).X[:, 0]]
    typed[5] = "far away"
    given = {"INPUT": villages(90, distance=typed), "zones": "TEMPORARY_OUTPUT"}
    output = processing.run(model, given)["zones"]
    assert cells(output, "distance")[5] is None
    assert set(cells(output, "zone")[1:]) == {1, 2, 3}
    assert_shap_adds_up(output, SHAP[:3])
