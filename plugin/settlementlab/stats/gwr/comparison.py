"""The global model, GWR and MGWR, under the same definitions of fit."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..moran import GlobalMoran, residual_moran
from ..ols import fit_ols
from . import diagnostics, search
from .fit import LocalFit
from .problem import Problem


@dataclass(frozen=True)
class Standing:
    """In-sample. RMSE is in the outcome's units, and AICc on the scale of the fit."""

    r2: float
    adjusted_r2: float
    rmse: float
    aicc: float
    enp: float
    moran: GlobalMoran


def compare(fit: LocalFit) -> tuple[Floats, list[Standing]]:
    """The global coefficients; and how the global model, GWR and any MGWR stand."""
    coefficients, fitted, aicc = _fit_globally(fit.problem)
    local = [fit.single, fit.estimates] if fit.surface.multiscale else [fit.single]
    models = [(fitted, aicc, len(coefficients)), *((e.fitted, e.aicc, e.enp.sum()) for e in local)]
    return coefficients, [standing(fit, *model) for model in models]


def adjusted(r2: float, rows: int, enp: float) -> float:
    """mgwr's definition, here for the global model too."""
    return 1 - (1 - r2) * (rows - 1) / (rows - enp - 1)


def standing(fit: LocalFit, fitted: Floats, aicc: float, enp: float) -> Standing:
    problem = fit.problem
    r2, residual = diagnostics.explained(problem, fitted), problem.y - fitted
    return Standing(
        r2=r2,
        adjusted_r2=adjusted(r2, len(fitted), enp),
        rmse=float(np.sqrt(np.mean(residual**2)) * fit.surface.scales[0]),
        aicc=aicc,
        enp=float(enp),
        moran=residual_moran(problem.space.xy, residual, seed=problem.seed),
    )


def _fit_globally(problem: Problem) -> tuple[Floats, Floats, float]:
    rows, terms = problem.X.shape
    if problem.family == "gaussian":
        ols = fit_ols(problem.X[:, 1:], problem.y)
        return ols.coefficients, ols.fitted, search.aicc(ols.residuals, terms)
    from .mgwr_engine import fit_globally

    coefficients, fitted = fit_globally(problem)
    deviance = diagnostics.deviances(problem.family, problem.y, fitted).sum()
    return coefficients, fitted, float(deviance + 2 * terms * rows / (rows - terms - 1))
