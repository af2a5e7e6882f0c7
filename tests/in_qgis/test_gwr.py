import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsPointXY, QgsRasterLayer

from support.cases import GEORGIA_MULTISCALE
from support.in_qgis import (
    ORIGIN,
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
from support.surfaces import varying_coefficients

XY, X, Y, TRUTH = varying_coefficients(200)
FIELDS = {"TARGET": "y", "PREDICTORS": ["slope", "hill"]}


def villages(y=Y, **more):
    return make_layer({"y": y, "slope": X[:, 0], "hill": X[:, 1], **more}, xy=XY)


@pytest.mark.parametrize("algorithm", ["gwr", "mgwr"])
def test_layer_table_raster_report_and_saved_model(algorithm, tmp_path):
    files = {"OUTPUT": "o.gpkg", "RASTER": "b.tif", "REPORT": "r.html", "MODEL": "m.slmodel"}
    files = {name: tmp_path / file for name, file in files.items()}
    layer, options = villages([None, *Y[1:]]), {"STANDARDIZE": False, "BANDWIDTHS": "memory:"}
    results = run(algorithm, INPUT=layer, **FIELDS, **files, **options)
    output = results["OUTPUT"]

    hill, residual = numbers(output, "b_hill"), numbers(output, "residual")
    assert np.isnan(hill[0])
    assert np.corrcoef(hill[1:], TRUTH[1:, 2])[0, 1] > 0.9
    assert_allclose((numbers(output, "predicted") + residual)[1:], Y[1:])
    assert_allclose(numbers(output, "t_hill"), hill / numbers(output, "se_hill"))
    assert results["R2"] == pytest.approx(1 - np.mean(residual[1:] ** 2) / Y[1:].var())
    assert set(cells(output, "sig_slope")) == {None, 0, 1}
    assert "Faded: not significant" in legend(output)
    assert cells(results["BANDWIDTHS"], "term") == ["Intercept", "slope", "hill"]
    assert numbers(results["BANDWIDTHS"], "enp").sum() == pytest.approx(results["ENP"])
    text = report_text(results["REPORT"])
    assert "the gain is worth" in text
    assert f"{results['AICC']:,.1f}" in text

    raster = QgsRasterLayer(results["RASTER"])
    sampled = [raster.dataProvider().sample(QgsPointXY(*place), 3)[0] for place in XY + ORIGIN]
    assert raster.bandCount() == 3
    assert_allclose(sampled[1:], hill[1:], atol=0.1)

    reordered = make_layer({"hill": X[:, 1], "slope": X[:, 0]}, xy=XY)
    applied = run("applymodel", INPUT=reordered, MODEL=results["MODEL"])["OUTPUT"]
    for field in ("predicted", "b_intercept", "b_hill"):
        assert_allclose(numbers(applied, field)[1:], numbers(output, field)[1:], atol=1e-4)
    assert np.isfinite(numbers(applied, "predicted")[0])


def test_the_finding_gives_no_scale_to_a_predictor_that_is_only_noise(tmp_path):
    layer = villages(noise=np.random.default_rng(0).normal(size=len(Y)))
    given = {"TARGET": "y", "PREDICTORS": ["slope", "hill", "noise"]}
    report = run("mgwr", INPUT=layer, **given, REPORT=tmp_path / "report.html")["REPORT"]
    scales, found, _ = report_text(report).partition("No clear link anywhere: noise.")
    assert found
    assert "noise" not in scales


def test_the_mgwr_package_gives_the_published_bandwidths():
    options = {"ENGINE": 1, "MIN_BANDWIDTH": "2", "BANDWIDTHS": "memory:"}
    results = run("mgwr", **GEORGIA_MULTISCALE.parameters, **options)
    assert cells(results["BANDWIDTHS"], "bandwidth") == [92, 101, 136, 158]


def test_the_audit_with_distances_and_approximate_figures(tmp_path):
    options = {"AUDIT": True, "AUDIT_BOUNDS": "3000; 20000", "AUDIT_STARTS": "100; 30000"}
    options |= {"BANDWIDTH_TYPE": 1, "PRECISION": 2, "REPORT": tmp_path / "r.html"}
    results = run("mgwr", INPUT=villages(), **FIELDS, **options, AUDIT_RUNS="memory:")
    runs = results["AUDIT_RUNS"]
    assert [status[:6] for status in cells(runs, "status")] == [
        "Failed",
        "Conver",
        "Failed",
        "On the",
    ]
    assert numbers(runs, "aicc")[numbers(runs, "kept") == 1] == pytest.approx([results["AICC"]])
    text = report_text(results["REPORT"])
    assert "Audit of the search" in text
    assert "random probes" in text


def test_a_count_with_an_exposure(tmp_path):
    rng, log = np.random.default_rng(0), Log()
    houses = rng.integers(20, 200, 200)
    layer = villages(rng.poisson(houses * np.exp(0.2 * TRUTH[:, 1] * X[:, 0] - 1)), houses=houses)
    files = {"REPORT": tmp_path / "r.html", "MODEL": tmp_path / "m.slmodel"}
    results = run("gwr", log, INPUT=layer, **FIELDS, FAMILY=1, EXPOSURE="houses", **files)
    assert "fitted by the mgwr package" in log.text
    assert np.corrcoef(numbers(results["OUTPUT"], "b_slope"), TRUTH[:, 1])[0, 1] > 0.9
    assert "b_houses" not in open_layer(results["OUTPUT"]).fields().names()
    assert "Deviance explained" in report_text(results["REPORT"])
    applied = run("applymodel", INPUT=layer, MODEL=results["MODEL"])["OUTPUT"]
    assert_allclose(numbers(applied, "predicted"), numbers(results["OUTPUT"], "predicted"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"FAMILY": 1}, "not a count"),
        ({"FAMILY": 2}, "0 or 1"),
        ({"RASTER": "TEMPORARY_OUTPUT", "CELL_SIZE": 1}, "larger cell size"),
    ],
)
def test_refusals(options, cause):
    assert cause in refusal("gwr", INPUT=villages(), **FIELDS, **options)
