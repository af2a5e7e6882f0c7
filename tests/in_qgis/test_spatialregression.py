import numpy as np
import pytest

from support import data_path
from support.in_qgis import cells, legend, make_layer, numbers, refusal, report_text, run


def test_columbus_gives_spregs_estimates_and_five_fits(tmp_path):
    tables = ("COEFFICIENTS", "FITS", "LM_TESTS", "IMPACTS", "RESIDUAL_TESTS")
    output, report = tmp_path / "models.gpkg", tmp_path / "report.html"
    result = run(
        "spatialregression",
        INPUT=data_path("columbus.gpkg"),
        TARGET="CRIME",
        PREDICTORS=["INC", "HOVAL"],
        NEIGHBOURS=2,
        OUTPUT=output,
        REPORT=report,
        **dict.fromkeys(tables, "TEMPORARY_OUTPUT"),
    )
    assert (result["RHO"], result["LAMBDA"]) == pytest.approx((0.423325, 0.546753), abs=1e-6)
    assert result["SUGGESTED"] == "lag"
    slopes = numbers(result["COEFFICIENTS"], "lag_b")
    assert slopes[1] / numbers(output, "INC").std() == pytest.approx(-1.048728, abs=1e-5)
    np.testing.assert_allclose(slopes[-2:], [result["RHO"], np.nan])
    np.testing.assert_allclose(numbers(result["IMPACTS"], "total"), slopes[1:3] / (1 - slopes[3]))
    assert numbers(result["LM_TESTS"], "statistic")[:2] == pytest.approx([8.898, 5.206], abs=1e-3)

    y = numbers(output, "CRIME")
    fits = ["ols_predicted", "lag_predicted", "lag_reduced", "error_predicted", "error_systematic"]
    r2 = [1 - np.mean((y - numbers(output, name)) ** 2) / y.var() for name in fits]
    np.testing.assert_allclose(numbers(result["FITS"], "r2"), r2)
    assert cells(result["RESIDUAL_TESTS"], "model") == ["OLS", "Spatial lag", "Spatial error"]
    moran = numbers(result["RESIDUAL_TESTS"], "moran_i")
    assert moran[0] == pytest.approx(0.222109, abs=1e-6)
    assert (np.abs(moran[1:]) < 0.05).all()
    assert "Residual (Spatial lag)" in legend(output)
    assert "“CRIME” falls with: INC, HOVAL" in report_text(report)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"TARGET": "total", "PREDICTORS": ["a", "b"]}, "“total” can be calculated exactly"),
        ({"TARGET": "y", "PREDICTORS": ["a", "b", "total"]}, "“total” is collinear"),
        ({"TARGET": "y", "PREDICTORS": ["a"], "K": 29}, "too many"),
    ],
)
def test_models_that_cannot_be_fitted_are_refused(options, cause):
    rng = np.random.default_rng(0)
    a, b, y = rng.normal(size=(3, 30))
    layer = make_layer({"a": a, "b": b, "total": a + b, "y": y}, xy=rng.random((30, 2)) * 1e4)
    assert cause in refusal("spatialregression", INPUT=layer, **options)
