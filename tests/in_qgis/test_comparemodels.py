import numpy as np
import pytest

from support.in_qgis import Log, cells, make_layer, numbers, refusal, report_text, run

ROWS = 120
RNG = np.random.default_rng(0)
XY = RNG.random((ROWS, 2)) * 20_000
XY[:4] = XY[0]
X = RNG.normal(size=ROWS)
Y = X * XY[:, 0] / 5000 + np.sin(XY[:, 1] / 3000) + RNG.normal(0, 0.3, ROWS)


def fitted_layer(residuals, *, y=Y, xy=XY, rows=slice(None), name="model"):
    columns = {"y": y[rows], "predicted": (y - residuals)[rows], "residual": residuals[rows]}
    return make_layer(columns, xy=xy[rows], name=name)


def test_five_models_stand_side_by_side_from_a_chain_and_a_shapefile(tmp_path):
    model = {"TARGET": "y", "PREDICTORS": ["x"]}
    layer = make_layer({"x": X, "y": Y}, xy=XY)
    tables = dict.fromkeys(("FITS", "RESIDUAL_TESTS"), "TEMPORARY_OUTPUT")
    shapefile, report = tmp_path / "global.shp", tmp_path / "report.html"
    spatial = run("spatialregression", INPUT=layer, OUTPUT=shapefile, **model, **tables)
    gwr = run("gwr", INPUT=layer, STANDARDIZE=False, **model)
    mgwr = run("mgwr", INPUT=gwr["OUTPUT"], **model)

    layers = [str(shapefile), gwr["OUTPUT"], mgwr["OUTPUT"]]
    result = run("comparemodels", LAYERS=layers, REPORT=report, RESIDUAL_TESTS="TEMPORARY_OUTPUT")
    table, tests = result["OUTPUT"], result["RESIDUAL_TESTS"]
    assert cells(tests, "model") == ["OLS", "Spatial lag", "Spatial error", "GWR", "MGWR"]
    r2 = [*numbers(spatial["FITS"], "r2"), gwr["R2"], mgwr["R2"]]
    np.testing.assert_allclose(numbers(table, "r2"), r2)
    unstandardised = mgwr["AICC"] + ROWS * np.log(Y.var())
    aicc = [*numbers(spatial["FITS"], "aicc"), gwr["AICC"], unstandardised]
    np.testing.assert_allclose(numbers(table, "aicc"), aicc)
    own = numbers(spatial["RESIDUAL_TESTS"], "moran_i")
    np.testing.assert_allclose(numbers(tests, "moran_i")[:3], own, atol=0.01)
    assert result["BEST_MODEL"] == cells(table, "model")[np.argmin(aicc)]
    text = report_text(report)
    assert all(part in text for part in ("Models of “y”", "Reduced form", "Residual maps"))


def test_features_are_matched_by_place_and_only_shared_ones_are_scored():
    first, second = np.random.default_rng(1).normal(size=(2, ROWS))
    kept = np.random.default_rng(2).permutation(ROWS)[:100]
    log = Log()
    layers = [fitted_layer(first, name="all"), fitted_layer(second, rows=kept, name="some")]
    table = run("comparemodels", log, LAYERS=layers)["OUTPUT"]
    assert cells(table, "model") == ["all", "some"]
    expected = [1 - np.mean(errors[kept] ** 2) / Y[kept].var() for errors in (first, second)]
    np.testing.assert_allclose(numbers(table, "r2"), expected)
    assert "Only the 100 features" in log.text


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: fitted_layer(X, y=2 * Y, name="other"), "not fitted to the same outcome"),
        (lambda: fitted_layer(X, xy=XY + 77, name="other"), "does not have the same features"),
        (lambda: make_layer({"y": Y}, xy=XY, name="other"), "holds no fitted model"),
    ],
)
def test_layers_that_do_not_belong_together_are_refused(other, cause):
    message = refusal("comparemodels", LAYERS=[fitted_layer(X), other()])
    assert "“other”" in message
    assert cause in message
