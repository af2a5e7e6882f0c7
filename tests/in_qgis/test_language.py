import pytest
from qgis.core import QgsApplication

from support.in_qgis import legend, make_layer, refusal, report_text, run


@pytest.fixture
def chinese(plugin):
    def restart_in(language):
        plugin.unload()
        QgsApplication.setTranslation(language)
        plugin.initProcessing()

    restart_in("zh-Hans")
    yield
    restart_in("en_US")


def test_dialogs_messages_legends_and_reports_follow_qgis(chinese, tmp_path):
    provider = QgsApplication.processingRegistry().providerById("settlementlab")
    for algorithm in provider.algorithms():
        helps = [parameter.help() for parameter in algorithm.parameterDefinitions()]
        english = [t for t in (algorithm.displayName(), algorithm.group(), *helps) if t.isascii()]
        assert english == [], algorithm.name()

    layer = make_layer({"a": [1, 2, 4, 9], "b": list("1x23")}, xy=[[0, 0], [9, 0], [0, 9], [5, 5]])
    results = run("entropyindex", INPUT=layer, FIELDS=["a"], REPORT=tmp_path / "report.html")
    assert "指数" in legend(results["OUTPUT"])[0]
    assert "结论" in report_text(results["REPORT"])
    assert "清洗异常值" in refusal("entropyindex", INPUT=layer, FIELDS=["b"])
