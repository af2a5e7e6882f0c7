import numpy as np
import pytest

from support.in_qgis import cells, make_layer, numbers, report_text, run
from support.smooth import smooth_and_unrelated

PREDICTORS = list("abcdef")


def layer(rows):
    xy, X, y = smooth_and_unrelated(rows)
    columns = {
        **dict(zip(PREDICTORS, X.T, strict=True)),
        "smooth": y,
        "linear": 2 * X[:, 0] - X[:, 1],
        "county": [f"county {int(east // 20_000)}" for east in xy[:, 0]],
        "city": ["west" if east < 40_000 else "east" for east in xy[:, 0]],
    }
    return make_layer(columns, xy=xy)


def validate(tmp_path, source, target, **options):
    tables = dict.fromkeys(("SCORES", "FOLDS"), "TEMPORARY_OUTPUT")
    given = {"INPUT": source, "TARGET": target, "PREDICTORS": PREDICTORS, **tables, **options}
    result = run("spatialvalidation", **given, REPORT=tmp_path / "report.html")
    return result, report_text(result["REPORT"])


def test_the_report_exposes_a_forest_that_only_recognises_neighbourhoods(tmp_path):
    result, report = validate(tmp_path, layer(400), "smooth", REPEATS=1)
    assert result["RANDOM_R2"] > 0.6
    assert result["BUFFERED_R2"] < 0
    assert "Random folds flatter this model, and buffered folds expose it" in report
    assert "share points" not in report


def test_a_true_relation_holds_at_both_levels_and_every_fold_is_listed(tmp_path):
    levels = {"GROUP": "county", "UPPER_GROUP": "city"}
    result, report = validate(tmp_path, layer(200), "linear", LEARNER=2, **levels)
    assert (result["GROUP_R2"], result["BUFFERED_R2"]) == pytest.approx((1, 1))
    assert "holds in new places within this area" in report
    assert np.abs(numbers(result["OUTPUT"], "residual_cv")).max() < 1e-9
    assert len(cells(result["SCORES"], "mean")) == 5 * 3 * 3

    folds = result["FOLDS"]
    assert set(sum(numbers(folds, part) for part in ("training", "test", "excluded"))) == {200}
    assert cells(folds, "fold").count("west") == cells(folds, "fold").count("county 4") == 3
    valid = numbers(folds, "valid") == 1
    assert not valid.all()
    assert np.array_equal(np.isfinite(numbers(folds, "rmse")), valid)


def test_a_density_is_said_to_share_points_under_any_name(tmp_path):
    density = run("lookde", INPUT=layer(30))["OUTPUT"]
    renamed = run("native:renametablefield", INPUT=density, FIELD="loo_kde", NEW_NAME="y")
    result, report = validate(tmp_path, renamed["OUTPUT"], "y", LEARNER=1, REPEATS=1)
    assert "neighbouring values share points and are not independent" in report
    assert np.isfinite(result["RANDOM_R2"])
