"""`surveyworkflow`, and its last two steps and `applymodel` on their own."""

import re
import zipfile
from collections import Counter

import numpy as np
import pytest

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

SURVEY = ["population", "income", "outflow", "nature", "resources", "gas", "dist_city", "tourism"]
TYPES = [
    "Agglomeration-upgrading",
    "Characteristic-protection",
    "Relocation-consolidation",
    "Urban-periphery integration",
]


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    files = ["OUTPUT.gpkg", "PLAN.gpkg", "CHANGES.csv", "COMPOSITION.gpkg", "MODEL.slmodel"]
    files += ["REPORT.html", "PLAN_REPORT.html"]
    return run(
        "surveyworkflow",
        INPUT=run("demodata", VILLAGES=240)["OUTPUT"],
        TARGET="type",
        PREDICTORS=SURVEY,
        GROUP="township",
        TEMPLATE=True,
        **{file.split(".")[0]: folder / file for file in files},
    )


def test_every_village_gets_a_type_and_most_are_right(workflow):
    given, truth, predicted, final, held_out = (
        np.array(cells(workflow["OUTPUT"], field))
        for field in ("type", "true_type", "class_pred", "class_final", "class_cv")
    )
    hidden = np.array([label is None for label in given])
    assert final.tolist() == np.where(hidden, predicted, given).tolist()
    assert [label is None for label in held_out] == hidden.tolist()
    assert np.mean(predicted[hidden] == truth[hidden]) > 0.65
    probabilities = np.column_stack([numbers(workflow["OUTPUT"], f"p_{name}") for name in TYPES])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(
        probabilities.max(axis=1), numbers(workflow["OUTPUT"], "class_conf")
    )
    ambiguous = np.array([";" in names for names in cells(workflow["OUTPUT"], "class_set")])
    assert ambiguous.any() and numbers(workflow["OUTPUT"], "review")[hidden & ambiguous].all()


def test_the_map_gives_the_type_the_confidence_and_the_reasons(workflow):
    assert {*TYPES, "Check in the field"} <= set(legend(workflow["OUTPUT"]))
    tip = open_layer(workflow["OUTPUT"]).mapTipTemplate()
    assert all(field in tip for field in ("class_final", "class_conf", "reason_1", "reason_3"))
    rows = zip(*(cells(workflow["OUTPUT"], f) for f in ("class_pred", "reason_1")), strict=True)
    near_town = [reason for name, reason in rows if name == "Urban-periphery integration"]
    wording = r"Distance to town \(km\): [\d.]+, low \(\+[\d.]+ points\)"
    assert np.mean([bool(re.fullmatch(wording, reason)) for reason in near_town]) > 0.5


def test_the_report_compares_every_model_under_the_users_names(workflow):
    text = report_text(workflow["REPORT"])
    models = [
        "Logistic regression",
        "LDA",
        "SVM",
        "Random forest",
        "XGBoost",
        "LightGBM",
        "CatBoost",
    ]
    for name in [*models, "Ensemble", "Baseline: chance", "Baseline: commonest type"]:
        assert re.search(rf"{name} \S+( \d\.\d\d \(\d\.\d\d–\d\.\d\d\)){{4}}", text)
    assert all(f"high values make “{name}” likelier" in text for name in TYPES)
    assert "Confusion matrix" in text


def test_the_plan_counts_each_township_and_names_the_strategies(workflow):
    plan, table = workflow["PLAN"], workflow["COMPOSITION"]
    expected = Counter(zip(cells(plan, "township"), cells(plan, "class_final"), strict=True))
    rows = zip(cells(table, "group"), cells(table, "class"), cells(table, "count"), strict=True)
    assert {(group, name): count for group, name, count in rows} == expected
    strategies = dict(zip(cells(plan, "class_final"), cells(plan, "strategy"), strict=True))
    assert strategies["Characteristic-protection"].startswith("Protect first")
    assert "no evidence that the new types are right" in report_text(workflow["PLAN_REPORT"])


def test_a_saved_model_gives_the_same_answers_with_fields_and_rows_reversed(workflow):
    layer = make_layer({field: cells(workflow["OUTPUT"], field)[::-1] for field in SURVEY[::-1]})
    applied = run(
        "applymodel", INPUT=layer, MODEL=workflow["MODEL"], SHAP_VALUES="TEMPORARY_OUTPUT"
    )
    for field in ["class_pred", "class_set", "class_conf", "reason_1", "reason_2", "reason_3"]:
        assert cells(applied["OUTPUT"], field)[::-1] == cells(workflow["OUTPUT"], field)
    table = applied["SHAP_VALUES"]
    total = sum(numbers(table, f"shap_{field}") for field in ["base", *SURVEY])
    for index, name in enumerate(TYPES):
        np.testing.assert_allclose(
            total[index::4], numbers(applied["OUTPUT"], f"p_{name}"), atol=1e-9
        )
    with zipfile.ZipFile(workflow["MODEL"]) as archive:
        assert not any(archive.read(name).startswith(b"\x80") for name in archive.namelist())


def test_numeric_labels_group_folds_and_a_planted_wrong_label():
    rng = np.random.default_rng(0)
    labels = np.tile([1, 2, 5], 20)
    columns = {
        "面积[亩]": labels + rng.normal(0, 0.1, 60),
        "land": rng.choice(["hill", "plain"], 60),
        "town": np.arange(60) // 15,
        "kind": [5, *labels[1:57], None, None, None],
    }
    columns["面积[亩]"][59] = 500
    log = Log()
    result = run(
        "classifysettlements",
        log,
        INPUT=make_layer(columns),
        TARGET="kind",
        PREDICTORS=["面积[亩]", "land"],
        GROUP="town",
        BALANCING=1,
    )
    assert "4 folds of whole “town” groups" in log.text
    assert cells(result["OUTPUT"], "class_final") == [5, *labels[1:]]
    assert result["CV_ACCURACY"] == pytest.approx(56 / 57)
    why = cells(result["OUTPUT"], "review_why")
    assert why == ["Label disputed: it looks like “1”", *[None] * 58, "Unlike any labelled village"]


@pytest.mark.parametrize(
    ("kinds", "cause"),
    [(["a"] * 29 + ["b"], "at least 2 classes"), (list(range(30)), "has 30 classes")],
)
def test_labels_that_cannot_be_learned_are_refused(kinds, cause):
    layer = make_layer({"x": range(30), "kind": kinds})
    message = refusal("classifysettlements", INPUT=layer, TARGET="kind", PREDICTORS=["x"])
    assert "“kind”" in message and cause in message


def test_patches_before_and_after_with_the_users_own_strategies():
    squares = [f"POLYGON(({x} 0, {x + 1} 0, {x + 1} 1, {x} 1, {x} 0))" for x in range(1000, 1005)]
    columns = {"now": ["A", "a ", "A", "B", "B"], "was": ["a", None, "a", None, "b"]}
    result = run(
        "summarizeclasses",
        INPUT=make_layer(columns, wkt=squares),
        TARGET="now",
        BEFORE="was",
        STRATEGIES=make_layer({"类型": ["b"], "策略": ["保护"]}),
        PATTERN="TEMPORARY_OUTPUT",
    )
    assert (result["PATCH_COUNT"], result["LIKE_SHARE"]) == (2, 0.75)
    assert cells(result["OUTPUT"], "strategy") == [None, None, None, "保护", "保护"]
    assert cells(result["OUTPUT"], "patch_size") == [3, 3, 3, 2, 2]
    assert cells(result["PATTERN"], "patches") == [3, 2, 2, 1, 1, 1]
    assert cells(result["PATTERN"], "mean_size")[:2] == [1, 2.5]
