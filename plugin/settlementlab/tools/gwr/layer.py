"""The result fields and their maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...data.fields import Field
from ...data.sample import Sample
from ...protocol.text import tr
from ...report import styles
from ...report.styles import Mark, Style
from ...stats.arrays import Floats
from ...stats.gwr.fit import LocalFit
from ...stats.gwr.messages import term_names


@dataclass(frozen=True)
class Mapped:
    fields: Sequence[Field]
    coefficients: Sequence[Style]
    ranking: Sequence[int]
    """The predictors' terms, led by the one whose significant coefficients vary most."""
    local_r2: Style
    residual: Style
    condition: Style


def coefficient_fields(sample: Sample, coefficients: Floats) -> list[Field]:
    return [
        Field(f"b_{name}", tr("Coefficient: {term}", term=label), values, of=name)
        for name, label, values in _by_term(sample, coefficients)
    ]


def describe(fit: LocalFit, sample: Sample) -> Mapped:
    gaussian = fit.problem.family == "gaussian"
    coefficients = coefficient_fields(sample, fit.estimates.coefficients)
    errors = [
        Field(f"se_{name}", tr("Standard error: {term}", term=label), values, of=name)
        for name, label, values in _by_term(sample, fit.estimates.errors)
    ]
    t_values = [
        Field(f"t_{name}", tr("t: {term}", term=label), values, of=name)
        for name, label, values in _by_term(sample, fit.t)
    ]
    significant = [
        Field(f"sig_{name}", tr("Significant: {term}", term=label), values, of=name)
        for name, label, values in _by_term(sample, fit.significant.astype(np.int64))
    ]
    predicted = Field(
        "predicted", tr("Predicted {target}", target=sample.target_title), fit.predicted
    )
    residual = Field("residual", tr("Residual"), sample.y - fit.predicted)
    local_r2 = Field(
        "local_r2", tr("Local R²") if gaussian else tr("Local deviance explained"), fit.local_r2
    )
    condition = Field("local_cn", tr("Local condition number"), fit.local_cn)
    fields = [*coefficients, *errors, *t_values, *significant]
    fields += [predicted, residual, local_r2, condition]
    if gaussian:
        # `comparemodels` tells the two models apart by this field, and takes their AICc from it.
        name = "mgwr_enp" if fit.surface.multiscale else "gwr_enp"
        enp = np.full(len(sample), fit.estimates.enp.sum())
        fields.append(Field(name, tr("Effective number of parameters"), enp))

    maps = [
        replace(
            styles.diverging(field, _map_title(fit, label)),
            faded=Mark(mark, 0, tr("Faded: not significant")),
            tip=[field, error, t],
        )
        for (_, label, _), field, error, t, mark in zip(
            _by_term(sample, fit.t), coefficients, errors, t_values, significant, strict=True
        )
    ]
    spread = fit.estimates.coefficients.std(axis=0) * fit.problem.X.std(axis=0)
    interest = spread * (fit.significant.mean(axis=0) + 0.01)
    return Mapped(
        fields=fields,
        coefficients=maps,
        ranking=(1 + np.argsort(-interest[1:], kind="stable")).tolist(),
        local_r2=styles.sequential(local_r2),
        residual=styles.diverging(residual, tr("Residual of {target}", target=sample.target_title)),
        condition=styles.sequential(condition),
    )


def _map_title(fit: LocalFit, term: str) -> str:
    if fit.surface.standardized:
        return tr("{term}: standardised coefficient", term=term)
    return tr("{term}: coefficient in the fields' units", term=term)


def _by_term(sample: Sample, table: np.ndarray) -> list[tuple[str, str, np.ndarray]]:
    """The name, title and values of each term. An exposure follows them in the sample."""
    names, titles = ["intercept", *sample.names], term_names(sample.titles)
    return list(zip(names, titles, table.T, strict=False))
