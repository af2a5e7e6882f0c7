import numpy as np

from support.in_qgis import cells, legend, make_layer, report_text, run


def test_a_planted_cluster_is_mapped(tmp_path):
    xy = np.mgrid[:20, :20].reshape(2, -1).T * 1000.0
    apart = np.hypot(*(xy - 5000).T)
    values = np.random.default_rng(0).normal(20 + 4 * (apart < 2100))
    layer = make_layer({"空心率": values, "户数": 100.0 + np.arange(400) % 7}, xy=xy)
    files = {"OUTPUT": tmp_path / "spots.gpkg", "REPORT": tmp_path / "report.html"}
    run("autocorrelation", INPUT=layer, TARGET="空心率", EXPOSURE="户数", **files)

    spots = np.array(cells(files["OUTPUT"], "gi_class"))
    assert set(spots[apart < 1500]) == {"Hot spot (99% confidence)"}
    assert "Hot spot (99% confidence)" in legend(files["OUTPUT"])
    assert "“空心率” is clustered" in report_text(files["REPORT"])
