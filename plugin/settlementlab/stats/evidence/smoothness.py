"""How smooth a field is over the map: measuring it, imitating it, and taking it out.

A field is described as a mixture of white noise and of smooth fields whose reach doubles from one
to the next. The shares of the mixture are fitted to the field's variogram.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.spatial import KDTree

from ..arrays import Floats, Ints

MOST_REACHES = 10
LAGS = 16
PAIRED_NEIGHBOURS = 8
WAVES = 256
PREDICTING_NEIGHBOURS = 16
# Whitening treats at least this share of a field as noise. Without it, two noise-free fields would
# be compared by their finest wrinkles, which no look-alike imitates well.
LEAST_NOISE = 0.3


class Scales:
    """The reaches of one set of distinct places, which must come in random order."""

    def __init__(self, xy: Floats, count: int, rng: np.random.Generator) -> None:
        """`count` look-alikes are prepared."""
        self.xy = xy - np.median(xy, axis=0)
        self._first, self._second = _pairs(self.xy)
        distances = np.hypot(*(self.xy[self._first] - self.xy[self._second]).T)
        shortest = np.median(KDTree(self.xy).query(self.xy, k=[2])[0])
        longest = max(2 * np.percentile(np.hypot(*self.xy.T), 90), 2 * shortest)
        steps = min(MOST_REACHES, round(np.log2(longest / shortest)) + 1)
        self.reaches = np.geomspace(shortest, longest, steps)
        self._lag: Ints = np.digitize(distances, np.geomspace(1.01 * shortest, longest, LAGS - 1))
        self._parts = np.vstack([np.ones(len(distances)), 1 - self._correlations(distances)])
        self._mean_parts = self._lag_means(self._parts, np.ones(len(distances), bool))
        self._fields = np.stack(
            [
                rng.standard_normal((count, len(xy)), np.float32),
                *(_smooth_fields(self.xy / reach, count, rng) for reach in self.reaches),
            ]
        )

    def shares(self, values: Floats, latent: tuple[Floats, Floats] | None = None) -> Floats:
        """The share of white noise, then of each reach. `values` may have gaps.

        `latent` tabulates semivariances: of `values`, and of the Gaussian field behind them.
        """
        halves = (values[self._first] - values[self._second]) ** 2 / (2 * np.nanvar(values))
        known = ~np.isnan(halves)
        counts = np.bincount(self._lag[known], minlength=LAGS)
        parts = self._mean_parts if known.all() else self._lag_means(self._parts, known)
        seen = self._lag_means(halves[None], known)[0]
        if latent is not None:
            seen = np.interp(seen, *latent)
        # Pairs share their villages, so a lag with very many is not much better known.
        weights = np.sqrt(counts / (counts + len(values))) / (seen + 0.005)
        system = np.vstack([(parts * weights).T, 1e-3 * np.eye(len(parts))])
        shares = nnls(system, np.pad(seen * weights, (0, len(parts))), maxiter=1000)[0]
        return np.asarray(shares / shares.sum()) if shares.any() else np.eye(len(shares))[0]

    def roughness(self, shares: Floats) -> float:
        """The semivariance between close neighbours."""
        return float(shares @ self._mean_parts[:, :2].sum(axis=1))

    def imitate(self, shares: Floats) -> Floats:
        """Gaussian fields with these shares, one in each row."""
        return np.tensordot(np.sqrt(shares).astype(np.float32), self._fields, 1)

    def whitener(self, shares: Floats) -> sparse.csr_array:
        """The matrix that leaves of each value what earlier places nearby do not predict.

        This is Vecchia's approximation to the inverse Cholesky factor of the covariance.
        """
        near, grid, steps = self._earlier
        rows, width = near.shape
        table = np.append(shares[1:] @ self._correlations(grid), 0)
        noise = max(shares[0], LEAST_NOISE)
        covariance = table[steps]
        covariance[:, range(width), range(width)] = table[0] + noise
        last = np.broadcast_to(np.eye(width)[:, -1:], (rows, width, 1))
        weights = np.linalg.solve(covariance, last)[..., 0]
        weights /= np.sqrt(weights[:, -1:])
        starts = np.arange(rows + 1) * width
        return sparse.csr_array(
            (weights.ravel().astype(np.float32), near.ravel().clip(0), starts), shape=(rows, rows)
        )

    @cached_property
    def _earlier(self) -> tuple[Ints, Floats, Ints]:
        """Each place's earlier neighbours and itself; a grid of distances; theirs, as its steps."""
        near = np.column_stack([_earlier_neighbours(self.xy), np.arange(len(self.xy))])
        east, north = (axis[near].astype(np.float32) for axis in self.xy.T / self.reaches[0])
        between = np.hypot(east[:, :, None] - east[:, None], north[:, :, None] - north[:, None])
        fineness = 1000
        steps = np.rint(np.log1p(between) * fineness).astype(np.int32)
        grid = np.expm1(np.arange(steps.max() + 1) / fineness) * self.reaches[0]
        steps[(near < 0)[:, :, None] | (near < 0)[:, None]] = len(grid)
        return near, grid, steps

    def _correlations(self, distances: Floats) -> Floats:
        return np.exp(-0.5 * (distances / self.reaches[:, None]) ** 2)

    def _lag_means(self, rows: Floats, known: np.ndarray) -> Floats:
        lag = self._lag[known]
        counts = np.maximum(np.bincount(lag, minlength=LAGS), 1)
        return np.array([np.bincount(lag, row[known], LAGS) / counts for row in rows])


def _pairs(xy: Floats) -> tuple[Ints, Ints]:
    """Pairs at every distance: each place with its nearest among ever fewer of the places."""
    firsts, seconds, count = [], [], len(xy)
    while count >= 2:
        nearest = min(PAIRED_NEIGHBOURS, count)
        # Dealt into hands of `count`, so that the long lags do not all rest on the same few places.
        for hand in np.array_split(np.arange(len(xy)), min(len(xy) // count, 16))[:16]:
            found = KDTree(xy[hand[:count]]).query(xy[hand], k=range(1, nearest + 1))[1]
            firsts.append(np.repeat(hand, nearest))
            seconds.append(hand[found].ravel())
        count //= 4
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    return first[first != second], second[first != second]


def _smooth_fields(xy: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Sums of random waves, whose correlation at distance d is exp(-d² / 2)."""
    order = np.arange(WAVES)
    lengths = np.sqrt(-2 * np.log((order + 0.5) / WAVES))
    angles = order * np.pi * (3 - np.sqrt(5))  # The golden angle spreads the directions evenly.
    phases = ((lengths * [np.cos(angles), np.sin(angles)]).T @ xy.T).astype(np.float32)
    heights = rng.standard_normal((count, 2 * WAVES), np.float32) / WAVES**0.5
    return np.asarray(heights @ np.vstack([np.cos(phases), np.sin(phases)]))


def _earlier_neighbours(xy: Floats) -> Ints:
    """The nearest places that come earlier, padded with -1."""
    near = np.full((len(xy), PREDICTING_NEIGHBOURS), -1)
    start = 1
    while start < len(xy):
        stop = min(len(xy), max(3 * PREDICTING_NEIGHBOURS, start * 3 // 2))
        ranks = range(1, min(stop, 3 * PREDICTING_NEIGHBOURS) + 1)
        found = KDTree(xy[:stop]).query(xy[start:stop], k=ranks)[1]
        found[found >= np.arange(start, stop)[:, None]] = -1
        kept = np.argsort(found < 0, axis=1, kind="stable")[:, :PREDICTING_NEIGHBOURS]
        near[start:stop, : kept.shape[1]] = np.take_along_axis(found, kept, axis=1)
        start = stop
    return near


def regions(xy: Floats, halvings: int) -> Floats:
    """Weights of the places in 2**halvings overlapping regions of like size, one in each column."""
    cells = [np.arange(len(xy))]
    for _ in range(halvings):
        ordered = (cell[np.argsort(xy[cell, xy[cell].std(axis=0).argmax()])] for cell in cells)
        cells = [half for cell in ordered for half in np.array_split(cell, 2)]
    squares = np.column_stack([np.sum((xy - np.median(xy[c], axis=0)) ** 2, axis=1) for c in cells])
    widths = [2 * np.median(squares[cell, at]) for at, cell in enumerate(cells)]
    return np.exp(-np.minimum(squares / widths, 20)).astype(np.float32)
