"""`surveyworkflow` from end to end, and the way back from the field."""

import re
from collections import Counter

import numpy as np
import pytest

from support.in_qgis import (
    cells,
    legend,
    open_layer,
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


def test_the_map_gives_the_type_the_confidence_and_the_reasons(workflow):
    assert {*TYPES, "Check in the field"} <= set(legend(workflow["OUTPUT"]))
    tip = open_layer(workflow["OUTPUT"]).mapTipTemplate()
    assert all(field in tip for field in ("class_final", "class_conf", "reason_1", "reason_3"))
    # The demo's resource 4 marks the villages by a town, so either of the two may come first.
    told = (cells(workflow["OUTPUT"], f) for f in ("class_pred", "reason_1", "reason_2"))
    rows = zip(*told, strict=True)
    near_town = [f"{one} {two}" for name, one, two in rows if name == "Urban-periphery integration"]
    wording = r"Distance to town \(km\): [\d.]+, low \(\+[\d.]+ points\)"
    assert np.mean([bool(re.search(wording, reason)) for reason in near_town]) > 0.5


def test_the_plan_counts_each_township_and_names_the_strategies(workflow):
    plan, table = workflow["PLAN"], workflow["COMPOSITION"]
    expected = Counter(zip(cells(plan, "township"), cells(plan, "class_final"), strict=True))
    rows = zip(cells(table, "group"), cells(table, "class"), cells(table, "count"), strict=True)
    assert {(group, name): count for group, name, count in rows} == expected
    strategies = dict(zip(cells(plan, "class_final"), cells(plan, "strategy"), strict=True))
    assert strategies["Characteristic-protection"].startswith("Protect first")
    assert "no evidence that the new types are right" in report_text(workflow["PLAN_REPORT"])


def test_field_results_replace_the_fields_of_the_plan(workflow, tmp_path):
    name, before = (cells(workflow["PLAN"], field)[7] for field in ("name", "class_final"))
    found = next(other for other in TYPES if other != before)
    (tmp_path / "forms.csv").write_text(f"Village,Type found\n{name},{found}\n", encoding="utf-8")
    files = {"FORMS": tmp_path / "forms.csv", "OUTPUT": tmp_path / "checked.gpkg"}
    checked = run("fieldresults", INPUT=workflow["PLAN"], CHANGED="TEMPORARY_OUTPUT", **files)
    old, new = (
        set(open_layer(out).fields().names()) for out in (workflow["PLAN"], checked["OUTPUT"])
    )
    assert new - old == {"verified", "field_note"} and "strategy" in old - new
    settled = [
        cells(checked["OUTPUT"], field)[7] for field in ("class_final", "verified", "review")
    ]
    assert settled == [found, 1, 0] and cells(checked["CHANGED"], "village")[0] == name
    assert set(TYPES) <= set(legend(checked["OUTPUT"]))
