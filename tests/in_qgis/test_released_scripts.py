"""The scripts in the manual of release 6fa77bf, word for word. Never edit them to pass."""

import json
import subprocess
from pathlib import Path

import pytest
from qgis.core import QgsProject

from support import ROOT
from support.in_qgis import drawn, legend, open_layer, report_text

# docs/scripting.md. `scripts/env` has run its first two lines, which enable and install.
TERMINAL = r"""
qgis_process run settlementlab:demodata -- OUTPUT=county.gpkg
qgis_process run settlementlab:mgwr --json -- INPUT=county.gpkg TARGET=hollow_pop \
    "PREDICTORS=dist_city;elevation;farmland" OUTPUT=mgwr.gpkg REPORT=mgwr.html
"""
PYQGIS = """
import processing

boosted = processing.run(
    "settlementlab:gwxgboost",
    {
        "INPUT": "county.gpkg",
        "TARGET": "hollow_pop",
        "PREDICTORS": ["dist_city", "elevation", "farmland"],
        "OUTPUT": "TEMPORARY_OUTPUT",
    },
)
print(boosted["CV_R2"])
processing.runAndLoadResults(
    "settlementlab:redcap",
    {"INPUT": boosted["OUTPUT"], "FIELDS": boosted["SHAP_FIELDS"], "OUTPUT": "zones.gpkg"},
)
"""
# docs/tutorials/
SURVEY = r"""
qgis_process run settlementlab:surveyworkflow --INPUT=villages.gpkg --TARGET=type \
  --PREDICTORS="population;income;nature;resources;gas;elevation;dist_city;tourism" \
  --GROUP=township --TEMPLATE=true --OUTPUT=types.gpkg --REPORT=types.html
"""
HOLLOWING = r"""
qgis_process run settlementlab:hollowingworkflow --INPUT=villages.gpkg \
  --FIELDS="hollow_pop;hollow_hou;hollow_lan" \
  --PREDICTORS="dist_city;elevation;farmland;tourism;noise" \
  --INDEX=index.gpkg --HOT_SPOTS=hot_spots.gpkg --FACTORS=factors.gpkg \
  --OUTPUT=zoned.gpkg --ZONE_POLYGONS=zones.gpkg \
  --REPORT=zones.html --FACTORS_REPORT=factors.html
"""
CLUSTERING = r"""
qgis_process run settlementlab:clusteringworkflow --INPUT=villages.gpkg --DEM=dem.tif \
  --RIVERS=rivers.gpkg --ROADS=roads.gpkg --PREDICTORS="farmland;tourism" --GROUP=township \
  --OUTPUT=density.gpkg --FOREST_REPORT=forest.html --REPORT=comparison.html
"""


def shell(script):
    command = [ROOT / "scripts" / "env", "qgis", "bash", "-ec", script]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def assert_result(path, fields):
    layer = open_layer(path)
    assert set(fields.split()) <= set(layer.fields().names())
    assert drawn(layer) == layer.featureCount() > 0 and len(legend(layer)) > 1


@pytest.fixture
def folder(small_demo, tmp_path, monkeypatch):
    for name in ("OUTPUT", "DEM", "RIVERS", "ROADS"):
        (tmp_path / Path(small_demo[name]).name).write_bytes(Path(small_demo[name]).read_bytes())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_terminal_script(folder):
    printed = shell(TERMINAL)
    assert json.loads(printed[printed.index("{") :])["results"]["OUTPUT"] == "mgwr.gpkg"
    assert_result("mgwr.gpkg", "b_dist_city predicted residual")
    assert "bandwidth" in report_text("mgwr.html")


def test_the_pyqgis_script(folder, capsys, monkeypatch):
    from processing.gui import Postprocessing

    monkeypatch.setattr(Postprocessing, "iface", None)
    (folder / "villages.gpkg").rename("county.gpkg")
    exec(PYQGIS, {})
    assert 0 < float(capsys.readouterr().out) < 1
    assert any(
        "zones.gpkg" in layer.source() for layer in QgsProject.instance().mapLayers().values()
    )
    QgsProject.instance().clear()
    assert_result("zones.gpkg", "zone shap_dist_city")


@pytest.mark.parametrize(
    ("script", "layers", "reports"),
    [
        (SURVEY, {"types": "class_final class_conf reason_1 review"}, {"types"}),
        (
            HOLLOWING,
            {"index": "index grade", "hot_spots": "gi_z", "factors": "top_driver shap_noise"}
            | {"zoned": "zone index shap_noise", "zones": "zone profile"},
            {"zones", "factors"},
        ),
        (CLUSTERING, {"density": "loo_kde site_dist_road"}, {"forest", "comparison"}),
    ],
    ids=["survey", "hollowing", "clustering"],
)
def test_a_tutorials_command_writes_what_it_names_and_no_more(script, layers, reports, folder):
    # QGIS notes the statistics of a raster that it opens.
    before = {*folder.iterdir(), folder / "dem.tif.aux.xml"}
    shell(script)
    names = {f"{name}.gpkg" for name in layers} | {f"{name}.html" for name in reports}
    assert {file.name for file in set(folder.iterdir()) - before} == names
    for name, fields in layers.items():
        assert_result(f"{name}.gpkg", fields)
    assert all(len(report_text(f"{name}.html")) > 1000 for name in reports)
