"""The village card, driven by clicks and keys in QGIS's real window."""

import ast

import pytest
from qgis.core import QgsProject, QgsVectorLayer

from support import ROOT
from support.desktop import in_desktop
from support.in_qgis import run

MODULE = "support.card_checks"
# It cannot be imported here, outside the window.
_SOURCE = ast.parse((ROOT / "tests" / "support" / "card_checks.py").read_text(encoding="utf-8"))
_FUNCTIONS = [node.name for node in _SOURCE.body if isinstance(node, ast.FunctionDef)]
CHECKS = _FUNCTIONS[1 : _FUNCTIONS.index("in_chinese")]
DRIVERS = ["dist_city", "elevation", "tourism", "noise"]
NUMBER = {"TARGET": "hollow_pop", "PREDICTORS": DRIVERS}
RUNS = {
    "classifysettlements": {"TARGET": "type", "PREDICTORS": [*DRIVERS, "gas"], "FOLD_COUNT": 3},
    "forestshap": {**NUMBER, "TREES": 30, "MAX_DEPTH": 4, "MIN_LEAF": 2, "FEATURE_SHARE": 0.5},
    "entropyindex": {"FIELDS": ["dist_city", "hollow_pop"]},
    "gwr": NUMBER,
    "mgwr": NUMBER,
    "gwxgboost": {**NUMBER, "BANDWIDTH": 40, "MAX_DEPTH": 2, "TREES": 30},
}


@pytest.fixture(scope="module")
def folder(small_demo, tmp_path_factory):
    """A saved project with a layer from each algorithm. All but GWR's have their models."""
    folder = tmp_path_factory.mktemp("card")
    for name, settings in RUNS.items():
        model = {} if name == "gwr" else {"MODEL": folder / f"{name}.slmodel"}
        files = {"INPUT": small_demo["OUTPUT"], "OUTPUT": folder / f"{name}.gpkg", **model}
        last = run(name, **files, **settings)
    zoning = {"FIELDS": last["SHAP_FIELDS"], "TARGET": "hollow_pop", "ZONES": 3}
    run("redcap", INPUT=last["OUTPUT"], OUTPUT=folder / "redcap.gpkg", **zoning)
    places = {"ROADS": small_demo["ROAD_NETWORK"], "DESTINATIONS": small_demo["FACILITIES"]}
    run("traveltime", INPUT=small_demo["OUTPUT"], OUTPUT=folder / "traveltime.gpkg", **places)
    project = QgsProject()
    for name in (*RUNS, "redcap", "traveltime"):
        project.setCrs(
            project.addMapLayer(QgsVectorLayer(str(folder / f"{name}.gpkg"), name)).crs()
        )
    assert project.write(str(folder / "results.qgz"))
    project.clear()
    return folder


@pytest.fixture(scope="module")
def failures(folder):
    return in_desktop(MODULE, CHECKS, folder)


@pytest.mark.parametrize("check", CHECKS)
def test_in_the_window(failures, check):
    assert not failures[check], failures[check]


def test_the_card_follows_the_language(folder):
    assert in_desktop(MODULE, ["in_chinese"], folder, "zh-Hans", "Night Mapping") == {
        "in_chinese": None
    }
