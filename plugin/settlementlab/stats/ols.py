"""Ordinary least squares, and the checks that every linear model needs of its predictors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from ..protocol.errors import Refusal
from ..protocol.text import listed, tr
from .arrays import Bools, Floats
from .scaling import Scaling, is_constant, standardize
from .scores import gaussian_log_likelihood

# A column is redundant when others explain all but this share of its spread. It is loose enough
# to catch a total stored in single precision, and far beyond any usable predictor (VIF 1e10).
_REDUNDANT = 1e-5


@dataclass(frozen=True)
class OlsFit:
    """Arrays with one value for each term have the intercept first."""

    coefficients: Floats
    errors: Floats
    hc3_errors: Floats  # NaN if some row is fitted exactly whatever its outcome (leverage 1).
    fitted: Floats
    residuals: Floats
    degrees_of_freedom: int
    r2: float

    @property
    def adjusted_r2(self) -> float:
        return 1 - (1 - self.r2) * (len(self.fitted) - 1) / self.degrees_of_freedom

    @property
    def log_likelihood(self) -> float:
        return gaussian_log_likelihood(self.residuals)

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.coefficients[0] + X @ self.coefficients[1:])

    def p_values(self, *, hc3: bool = False) -> Floats:
        """Two-sided, from Student's t."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = self.coefficients / (self.hc3_errors if hc3 else self.errors)
        return np.asarray(2 * stdtr(self.degrees_of_freedom, -np.abs(t)))

    def margins(self, *, hc3: bool = False) -> Floats:
        """Half the width of each 95% interval."""
        errors = self.hc3_errors if hc3 else self.errors
        return np.asarray(stdtrit(self.degrees_of_freedom, 0.975) * errors)


def fit_ols(X: Floats, y: Floats) -> OlsFit:
    """`X` has no gaps and no column of ones.

    Redundant columns, as a training fold may have, get the smallest coefficients that fit.
    """
    rows = len(y)
    scaling = Scaling.of(X)
    scores = scaling.apply(X)
    left, singular, right = np.linalg.svd(scores, full_matrices=False)
    kept = singular > 1e-10 * np.sqrt(rows)
    # Each coefficient is a weighted sum of the outcomes; these are the weights.
    slopes = (right[kept].T / singular[kept]) @ left[:, kept].T / scaling.sd[:, None]
    weights = np.vstack([1 / rows - scaling.mean @ slopes, slopes])
    centred = y - y.mean()
    residuals = centred - left[:, kept] @ (left[:, kept].T @ centred)
    leverage = 1 / rows + np.sum(left[:, kept] ** 2, axis=1)
    freedom = rows - 1 - int(kept.sum())
    squares = float(residuals @ residuals)
    variance = squares / freedom if freedom > 0 else np.nan
    left_out_errors = residuals / np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan)
    return OlsFit(
        coefficients=weights @ y,
        errors=np.sqrt(variance * np.sum(weights**2, axis=1)),
        hc3_errors=np.sqrt(weights**2 @ left_out_errors**2),
        fitted=y - residuals,
        residuals=residuals,
        degrees_of_freedom=freedom,
        r2=float("nan") if is_constant(y) else 1 - squares / float(centred @ centred),
    )


def variance_inflation(X: Floats) -> Floats:
    """VIF of each column, with an intercept. Infinite for a constant or redundant column."""
    triangle = _condensed(X)
    columns = np.arange(X.shape[1])
    spread = np.array([_regress(triangle, j, columns != j)[1] for j in columns.tolist()])
    return np.where(spread > _REDUNDANT, 1 / np.maximum(spread, _REDUNDANT) ** 2, np.inf)


def require_rows(X: Floats) -> None:
    rows, count = X.shape
    if rows < count + 2:
        raise Refusal(
            tr(
                "{count} predictors need at least {needed} usable rows, but there are {rows}. "
                "Choose fewer predictors.",
                count=count,
                needed=count + 2,
                rows=rows,
            )
        )


def require_independent(X: Floats, names: Sequence[str]) -> None:
    """Refuse, by name, predictors that a linear model with an intercept cannot tell apart."""
    require_rows(X)
    count = X.shape[1]
    for name, constant in zip(names, is_constant(X), strict=True):
        if constant:
            raise Refusal(
                tr(
                    "The field “{field}” is constant: it has the same value in every usable row. "
                    "Remove it from the predictors.",
                    field=name,
                )
            )
    triangle = _condensed(X)
    for column in range(1, count):
        slopes, spread = _regress(triangle, column, np.arange(count) < column)
        if spread <= _REDUNDANT:
            sources = np.flatnonzero(np.abs(slopes) > 10 * _REDUNDANT)
            raise _redundancy(names[column], [names[source] for source in sources.tolist()])


def _redundancy(field: str, sources: Sequence[str]) -> Refusal:
    if len(sources) == 1:
        return Refusal(
            tr(
                "The field “{field}” duplicates “{other}”, apart from its unit at most. "
                "Remove one of them from the predictors.",
                field=field,
                other=sources[0],
            )
        )
    return Refusal(
        tr(
            "The field “{field}” is collinear with {others}: it can be calculated from them. "
            "Remove one of these fields from the predictors.",
            field=field,
            others=listed(f"“{source}”" for source in sources),
        )
    )


def _condensed(X: Floats) -> Floats:
    """A small matrix whose columns have unit length and the correlations of `X`'s columns."""
    return np.asarray(np.linalg.qr(standardize(X) / np.sqrt(len(X)), mode="r"))


def _regress(triangle: Floats, column: int, others: Bools) -> tuple[Floats, float]:
    """Slopes of one column on others, and the share of its SD that they leave unexplained."""
    slopes = np.linalg.lstsq(triangle[:, others], triangle[:, column], rcond=1e-10)[0]
    return slopes, float(np.linalg.norm(triangle[:, column] - triangle[:, others] @ slopes))
