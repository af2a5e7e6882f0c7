"""Checks of the village card. tests/in_qgis/test_card.py runs them in order, in the real window."""

import re
import statistics
import time

import numpy as np
import pytest
from qgis import processing, utils
from qgis.core import QgsApplication, QgsFeatureRequest, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QLineEdit

from . import card_user as user
from .waiting import wait_for

DISTANCE = "Distance to town (km)"


def village_of(name, number=17):
    layer = user.activate(name)
    return layer, layer.getFeature(number)


def a_reopened_project_offers_the_card(folder):
    user.open_project(folder / "results.qgz")
    assert user.panel().isVisible() and user.panel().view.pick.isChecked()


def a_type_comes_with_its_certainty_and_reasons(folder):
    layer = user.activate("classifysettlements")
    village = next(f for f in layer.getFeatures() if not f["type"])
    text = user.click(village)
    for field in ("name", "code", "township", "class_final", "reason_1"):
        assert village[field] in text
    assert f"probability of {min(village['class_conf'], 0.99):.0%}" in text
    waterfall = user.panel().card.reasons.waterfall
    assert waterfall.end == pytest.approx(100 * village["class_conf"])
    assert f"{waterfall.steps[0].change:+.1f}" in village["reason_1"]


def a_waterfall_leads_from_the_baseline_to_the_prediction(folder):
    for name in ("forestshap", "gwxgboost", "redcap"):
        _, village = village_of(name)
        text = user.click(village)
        waterfall = user.panel().card.reasons.waterfall
        assert waterfall.start == pytest.approx(village["shap_base"], rel=1e-4), name
        steps = {step.field: step for step in waterfall.steps}
        assert steps["dist_city"].change == village["shap_dist_city"]
        assert not steps["noise"].is_firm and "Random noise is" not in text
        assert "had not seen this village" in text
    assert village["zone_name"] in text and village["strategy"] in text and "its zone in" in text


def a_regressions_waterfall_starts_at_its_local_intercept(folder):
    for name in ("gwr", "mgwr"):
        layer, village = village_of(name)
        assert "in-sample" in user.click(village)
        y = np.array([feature["hollow_pop"] for feature in layer.getFeatures()])
        expected = y.mean() + y.std() * village["b_intercept"]
        assert user.panel().card.reasons.waterfall.start == pytest.approx(expected), name


def results_without_a_model_have_a_card_too(folder):
    layer, village = village_of("entropyindex")
    share = np.mean([f["hollow_pop"] < village["hollow_pop"] for f in layer.getFeatures()])
    text = user.click(village)
    assert village["grade"] in text and f"higher than in {share:.0%} of villages" in text, text
    _, village = village_of("traveltime")
    assert village["nearest"] in user.click(village)


def indicators_stand_beside_the_township_and_the_county(folder):
    layer, village = village_of("forestshap", 60)
    user.click(village)
    every = list(layer.getFeatures())
    township = [feature for feature in every if feature["township"] == village["township"]]
    expected = [
        statistics.median(f["dist_city"] for f in fs) for fs in ([village], township, every)
    ]
    assert list(map(float, user.indicators()[DISTANCE][:3])) == pytest.approx(expected, rel=5e-3)


def a_village_is_found_by_its_name_or_code(folder):
    layer, village = village_of("forestshap", 101)
    assert user.search("village 1").startswith("Village 1\n")
    utils.iface.mapCanvas().setExtent(layer.getFeature(1).geometry().boundingBox())
    assert user.search(village["code"]).startswith(village["name"])
    assert utils.iface.mapCanvas().extent().intersects(village.geometry().boundingBox())
    assert "No village has “<b>x”" in user.search("<b>x")


def a_changed_value_gives_what_applymodel_gives(folder):
    layer, village = village_of("gwxgboost")
    user.click(village)
    user.type_value(DISTANCE, "5")
    # The window is back before the model has answered, and takes the next change.
    assert user.panel().view.outcome.text() == "Asking the model…"
    user.type_value(DISTANCE, "2")
    found = [float(number) for number in re.findall(r"\d+\.?\d*", user.answer())]

    copy = layer.materialize(QgsFeatureRequest(village.id()))
    copy.dataProvider().changeAttributeValues({1: {copy.fields().indexOf("dist_city"): 2.0}})
    given = {"INPUT": copy, "MODEL": str(folder / "gwxgboost.slmodel"), "OUTPUT": "memory:"}
    [new] = processing.run("settlementlab:applymodel", {**given, "PREFIX": "x"})[
        "OUTPUT"
    ].getFeatures()
    expected = [
        new["xpredicted"],
        village["predicted"],
        new["xpredicted_low"],
        new["xpredicted_high"],
    ]
    assert [*found[:2], *found[4:6]] == pytest.approx(expected, rel=5e-3)


def every_kind_of_model_answers(folder):
    answers = {"classifysettlements": "Predicted type", "mgwr": "90%", "entropyindex": "now gives"}
    for name, expected in answers.items():
        user.click(village_of(name)[1])
        user.type_value(DISTANCE, "2")
        assert expected in user.answer(), user.answer()


def doubtful_changes_are_called_so(folder):
    user.click(village_of("forestshap")[1])
    user.type_value("Random noise", "99")
    assert "no support" in user.answer() and "outside" in user.answer(), user.answer()
    user.type_value("Random noise", "many")
    assert "“many”" in user.answer(), user.answer()
    user.click(village_of("gwr")[1])
    assert user.panel().view.table.isColumnHidden(4) and "save the model" in user.answer()


def the_card_follows_edits_and_keeps_text_as_text(folder):
    layer, village = village_of("forestshap")
    user.click(village)
    assert layer.startEditing()
    assert layer.changeAttributeValue(
        village.id(), layer.fields().indexOf("name"), "<i>New</i> & co"
    )
    wait_for(lambda: user.text().startswith("<i>New</i> & co"))
    layer.rollBack()
    wait_for(lambda: user.text().startswith(village["name"]))


def the_card_prints_to_one_page(folder):
    user.click(village_of("classifysettlements")[1])
    path = folder / "card.pdf"

    def choose():
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, QFileDialog)
        name = dialog.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)

    QTimer.singleShot(200, choose)
    view = user.panel().view
    QTest.mouseClick(view.search.parent().widgetForAction(view.save), user.LEFT)
    assert (
        len(re.findall(rb"/Type /Page\b", path.read_bytes())) == 1 and b"/Font" in path.read_bytes()
    )


def a_removed_layer_is_let_go(folder):
    layer, village = village_of("gwr")
    user.click(village)
    QgsProject.instance().removeMapLayer(layer.id())
    QApplication.processEvents()
    assert user.panel().card is None


def disabling_the_plugin_in_mid_work_leaves_nothing_behind(folder):
    canvas = utils.iface.mapCanvas()
    user.click(village_of("forestshap")[1])
    user.type_value(DISTANCE, "2")
    before = len(canvas.scene().items())
    assert utils.unloadPlugin("settlement_lab")
    wait_for(lambda: not QgsApplication.taskManager().countActiveTasks())
    assert user.panel() is None and len(canvas.scene().items()) == before - 1
    assert "Picker" not in type(canvas.mapTool()).__name__
    user.press(village_of("mgwr")[1])


def the_card_works_again_once_the_plugin_is_enabled(folder):
    assert utils.loadPlugin("settlement_lab") and utils.startPlugin("settlement_lab")
    user.open_card()
    user.click(village_of("mgwr")[1])
    user.type_value(DISTANCE, "2")
    assert "90%" in user.answer(), user.answer()


def in_chinese(folder):
    user.open_project(folder / "results.qgz")
    text = user.click(village_of("redcap")[1])
    assert user.panel().windowTitle() == "村庄卡片" and "可信程度" in text


def time_clicks(folder):
    """For the benchmark: the seconds from each click until the card is painted."""
    utils.iface.mainWindow().resize(1400, 950)
    layer = utils.iface.addVectorLayer(
        f"{folder / 'forest.gpkg'}|layername=forest", "forest", "ogr"
    )
    user.open_card()
    user.activate(layer.name())
    villages = list(layer.getFeatures())[:: layer.featureCount() // 20]
    user.click(villages.pop())
    utils.iface.mapCanvas().waitWhileRendering()
    seconds = []
    for village in villages:
        last, start = user.panel().card, time.perf_counter()
        user.press(village)
        user.panel().repaint()
        seconds.append(time.perf_counter() - start)
        assert user.panel().card is not last
    return seconds
