"""The tables of OLS, spatial lag and spatial error models."""

from collections.abc import Sequence

import numpy as np

from ...data.fields import Field
from ...protocol.text import tr
from ...report.sheet import Sheet
from .models import MultiplierTests, SpatialRegression


def model_names() -> dict[str, str]:
    return {"ols": "OLS", "lag": tr("Spatial lag"), "error": tr("Spatial error")}


def coefficient_table(fit: SpatialRegression, names: Sequence[str]) -> Sheet:
    """One row for each term, and last for rho and lambda."""
    terms = [tr("Intercept"), *names, "rho", "lambda"]
    shared = list(range(len(names) + 1))
    rows = {"ols": shared, "lag": [*shared, -2], "error": [*shared, -1]}
    fields = [Field("term", tr("Term"), terms)]
    for key, title in model_names().items():
        model = fit.models[key]
        columns = np.full((3, len(terms)), np.nan)
        columns[:, rows[key]] = model.estimates, model.errors, model.p_values
        fields += [
            Field(f"{key}_b", title, columns[0]),
            Field(f"{key}_se", tr("Standard error, {model}", model=title), columns[1]),
            Field(f"{key}_p", f"p, {title}", columns[2]),
        ]
    return Sheet.of(fields)


def multiplier_table(tests: MultiplierTests) -> Sheet:
    statistics = {
        tr("LM lag"): tests.lag,
        tr("LM error"): tests.error,
        tr("Robust LM lag"): tests.robust_lag,
        tr("Robust LM error"): tests.robust_error,
    }
    return Sheet.of(
        [
            Field("test", tr("Test"), list(statistics)),
            Field("statistic", tr("Statistic"), list(statistics.values())),
            Field("p", "p", [tests.p(statistic) for statistic in statistics.values()]),
        ]
    )


def impact_table(fit: SpatialRegression, names: Sequence[str]) -> Sheet:
    kinds = {
        "direct": (tr("Direct"), fit.direct),
        "indirect": (tr("Indirect"), fit.indirect),
        "total": (tr("Total"), fit.total),
    }
    fields = [Field("field", tr("Predictor"), names)]
    fields += [Field(key, title, impact.mean) for key, (title, impact) in kinds.items()]
    for key, (title, impact) in kinds.items():
        fields += [
            Field(f"{key}_low", tr("{impact}: 95% from", impact=title), impact.low),
            Field(f"{key}_high", tr("{impact}: 95% to", impact=title), impact.high),
        ]
    return Sheet.of(fields)
