import numpy as np
import pytest

from support import data_path
from support.in_qgis import Log, cells, legend, make_layer, numbers, refusal, report_text, run


def test_a_planted_cluster_is_mapped_and_awkward_features_are_set_apart(tmp_path):
    rng = np.random.default_rng(0)
    xy = np.r_[np.mgrid[:20, :20].reshape(2, -1).T * 1000.0, [[90_000, 0]]]
    planted = np.hypot(*(xy - 5000).T) < 2100
    values = rng.normal(size=401) + 4 * planted
    values[399] = np.nan
    output, report = tmp_path / "spots.gpkg", tmp_path / "report.html"
    layer = make_layer({"空心率": values}, xy=xy)
    options = {"NEIGHBOURS": 4, "DISTANCE": 1500, "OUTPUT": output, "REPORT": report}
    result = run("autocorrelation", INPUT=layer, TARGET="空心率", **options)

    x, used = values[~np.isnan(values)], xy[~np.isnan(values)]
    z, n = (x - x.mean()) / x.std(), len(x)
    near = np.linalg.norm(used[:, None] - used, axis=2) <= 1500
    members = near.sum(axis=1)
    gi = near @ z / np.sqrt(members * (n - members) / (n - 1))
    np.testing.assert_allclose(numbers(output, "gi_z"), [*gi[:-1], np.nan, np.nan])
    lag = (near @ z - z)[:-1] / (members[:-1] - 1)
    assert result["MORAN_I"] == pytest.approx(np.mean(z[:-1] * lag))

    lisa, spots = (np.array(cells(output, name)) for name in ("lisa_class", "gi_class"))
    core = np.hypot(*(xy - 5000).T) < 1500
    assert set(lisa[core]) == {"High-High"}
    assert set(spots[core]) == {"Hot spot (99% confidence)"}
    assert list(lisa[-2:]) == list(spots[-2:]) == [None, "No neighbours"]
    assert cells(output, "lisa_p")[-2:] == [None, None]
    assert all(cells(output, "note")[-2:])
    assert {"Hot spot (99% confidence)", "No neighbours"} <= set(legend(output))
    assert "“空心率” is clustered" in report_text(report)


def test_contiguity_needs_no_crs_but_distances_do():
    columbus = {"INPUT": data_path("columbus.gpkg"), "TARGET": "CRIME"}
    log = Log()
    result = run("autocorrelation", log, **columbus, NEIGHBOURS=2, CORRECT=False)
    # esda's value for these polygons.
    assert result["MORAN_I"] == pytest.approx(0.500189, abs=1e-6)
    significant = np.array(cells(result["OUTPUT"], "lisa_class")) != "Not significant"
    np.testing.assert_array_equal(significant, numbers(result["OUTPUT"], "lisa_p") <= 0.05)
    assert "queen" in log.text
    assert "Assign projection" in refusal("autocorrelation", **columbus, NEIGHBOURS=1)
