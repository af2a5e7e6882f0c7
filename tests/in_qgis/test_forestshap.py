import numpy as np
import pytest

from support.in_qgis import cells, legend, make_layer, numbers, refusal, report_text, run

PREDICTORS = ["height", "land", "noise"]


def villages(rows=150):
    rng = np.random.default_rng(0)
    height, noise = rng.uniform(0, 1000, (2, rows))
    land = rng.choice(["hill", "plain", "山地"], rows)
    return {
        "y": height / 100 + 3 * (land == "plain") + rng.normal(0, 0.5, rows),
        "height": [None, *height[1:]],
        "land": land,
        "noise": noise,
        "county": np.arange(rows) % 8,
    }, rng.uniform(0, 30_000, (rows, 2))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, (columns, xy) = tmp_path_factory.mktemp("forest"), villages()
    return run(
        "forestshap",
        INPUT=make_layer(columns, xy=xy),
        TARGET="y",
        PREDICTORS=PREDICTORS,
        GROUP="county",
        OUTPUT=folder / "out.gpkg",
        REPORT=folder / "report.html",
        MODEL=folder / "forest.slmodel",
        IMPORTANCE="TEMPORARY_OUTPUT",
        TUNING="TEMPORARY_OUTPUT",
    )


def test_the_fields_add_up_and_the_score_is_that_of_the_held_out_field(fitted):
    output = fitted["OUTPUT"]
    y, predicted = numbers(output, "y"), numbers(output, "predicted")
    parts = [numbers(output, field) for field in [*fitted["SHAP_FIELDS"].split(";"), "shap_base"]]
    np.testing.assert_allclose(sum(parts), predicted, atol=1e-9)
    np.testing.assert_allclose(numbers(output, "residual"), y - predicted)
    errors = y - numbers(output, "predicted_cv")
    assert fitted["CV_R2"] == pytest.approx(1 - np.mean(errors**2) / y.var())
    assert 0.85 < fitted["CV_R2"] < fitted["R2"]
    assert "height" in cells(output, "note")[0]


def test_tables_map_and_report_name_the_known_drivers(fitted):
    assert cells(fitted["IMPORTANCE"], "field") == PREDICTORS
    assert (len(cells(fitted["TUNING"], "chosen")), sum(cells(fitted["TUNING"], "chosen"))) == (
        144,
        1,
    )
    assert "Contribution of height" in legend(fitted["OUTPUT"])
    report = report_text(fitted["REPORT"])
    assert "“height” came first in 100% of 50 refits" in report
    assert "out-of-bag" in report


def test_the_saved_model_repeats_itself_on_a_table_with_other_field_order(fitted):
    columns, _ = villages()
    table = make_layer({name: columns[name] for name in reversed(PREDICTORS)})
    applied = run("applymodel", INPUT=table, MODEL=fitted["MODEL"])["OUTPUT"]
    for field in ("predicted", "shap_land", "shap_base"):
        np.testing.assert_allclose(numbers(applied, field), numbers(fitted["OUTPUT"], field))


def test_thirty_rows_run_on_blocks_with_settings_that_are_given(tmp_path):
    columns, xy = villages(30)
    chosen = {"TREES": 50, "MAX_DEPTH": 0, "BOOTSTRAPS": 0, "REPORT": tmp_path / "report.html"}
    layer = make_layer(columns, xy=xy)
    result = run("forestshap", INPUT=layer, TARGET="y", PREDICTORS=["height"], **chosen)
    assert (result["TREES"], result["MAX_DEPTH"]) == (50, 0)
    assert result["CV_R2"] > 0.3


def test_one_group_and_constant_predictors_are_refused_by_name():
    columns, xy = villages(30)
    given = {"INPUT": make_layer({**columns, "same": [1] * 30}, xy=xy), "TARGET": "y"}
    assert "one value of “same”" in refusal("forestshap", **given, PREDICTORS="land", GROUP="same")
    assert "constant (same)" in refusal("forestshap", **given, PREDICTORS="same")
