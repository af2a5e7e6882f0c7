"""A predictor as the test sees it, and its look-alikes: its own values, dealt out anew."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtri

from ..arrays import Floats, Ints
from .smoothness import Scales

CURVE_DEGREE = 4
MOST_LEVELS = 8
ADJUSTING_PIECES = 8
HEAVY_TAILS = 5  # A kurtosis above which a few values would decide the variogram.


@dataclass(frozen=True)
class Term:
    """Every array has a row for each place, is centred, and is 0 in the gaps."""

    ranked: Ints
    """The places that have a value, from the lowest value to the highest."""
    scores: Floats
    """Normal scores of the values; NaN in the gaps."""
    shapes: Floats
    """Columns in which to look for a link. The first is the slope."""
    line: Floats
    """The values themselves."""
    bends: Floats
    """Columns that, with `line`, take this predictor's part out of the outcome."""
    categorical: bool

    @classmethod
    def of(cls, values: Floats, categorical: bool) -> "Term":
        known = ~np.isnan(values)
        levels, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
        categorical &= len(levels) > 2
        quantiles = mid_quantiles(values[known])
        if categorical:
            common = np.argsort(-counts, kind="stable")
            shapes = codes[:, None] == common[: min(len(levels) - 1, MOST_LEVELS)]
            line, bends = shapes[:, :1], codes[:, None] == common[1:][: 4 * MOST_LEVELS]
        else:
            curves = legvander(2 * quantiles - 1, min(CURVE_DEGREE, len(levels) - 1))[:, 2:]
            shapes = np.column_stack([ndtri(quantiles), curves])
            knots = np.arange(ADJUSTING_PIECES) / ADJUSTING_PIECES
            line, bends = values[known, None], np.maximum(quantiles[:, None], knots)
        scores = np.full(len(values), np.nan)
        scores[known] = ndtri(quantiles)

        def placed(columns: np.ndarray) -> Floats:
            whole = np.zeros((len(values), columns.shape[1]))
            whole[known] = columns - columns.mean(axis=0)
            return whole

        return cls(
            ranked=np.flatnonzero(known)[np.argsort(codes, kind="stable")],
            scores=scores,
            shapes=orthonormal(placed(shapes)),
            line=orthonormal(np.column_stack([placed(line), known - known.mean()])),
            bends=orthonormal(placed(bends)),
            categorical=categorical,
        )

    def smoothness(self, scales: Scales) -> Floats:
        """The shares of a Gaussian field that, given this term's values, is as smooth as it is.

        Look-alikes that are too rough are too easy to beat, so the smoother of two readings counts.
        """
        readings = [self.scores]
        if np.mean(self.line[:, 0] ** 4) < HEAVY_TAILS:
            readings.append(np.where(np.isnan(self.scores), np.nan, self.line[:, 0]))
        fits = [scales.shares(v, _latent_semivariance(np.sort(v[self.ranked]))) for v in readings]
        return min(fits, key=scales.roughness)

    def dealt(self, fields: Floats) -> Ints:
        """For each place, the place whose value it holds: in truth, and then in each look-alike.

        Values go out in the order of `fields`.
        """
        rows = len(self.scores)
        known = np.sort(self.ranked)
        sources = np.tile(np.arange(rows), (len(fields) + 1, 1))
        ranked = known[np.argsort(fields[:, known] if len(known) < rows else fields, axis=1)]
        np.put_along_axis(sources[1:], ranked, self.ranked, axis=1)
        return np.ascontiguousarray(sources.T)


def mid_quantiles(values: Floats) -> Floats:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(counts) - counts / 2) / len(values))[codes])


def orthonormal(columns: Floats) -> Floats:
    """Gram-Schmidt, to unit mean square. Columns that add nothing are dropped; signs are kept."""
    kept = np.empty((len(columns), 0))
    for column in columns.T:
        left = column - kept @ (column @ kept) / len(column)
        if left @ left > 1e-9 * (column @ column):
            kept = np.column_stack([kept, left / np.sqrt(np.mean(left**2))])
    return kept


def _latent_semivariance(ascending: Floats) -> tuple[Floats, Floats]:
    """Cutting a smooth field into a few values roughens it. This tabulates by how much."""
    latent = np.linspace(0, 1.4, 15) ** 2
    first, second = np.random.default_rng(0).normal(size=(2, 4000))
    partners = (1 - latent[:, None]) * first + np.sqrt(1 - (1 - latent[:, None]) ** 2) * second
    cuts = ndtri(np.arange(1, len(ascending)) / len(ascending))
    values = ascending[np.searchsorted(cuts, partners)]
    halves = np.mean((values - values[0]) ** 2, axis=1) / (2 * ascending.var())
    return np.maximum.accumulate(halves), latent
