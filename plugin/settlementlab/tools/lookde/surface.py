"""Kernel density on a grid. Its cells, times their area, add up to the number of points."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft2, next_fast_len, rfft2

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Floats
from ...stats.density import M2_PER_KM2
from ...stats.kernels import Kernel, kernel_weights

MOST_CELLS = 16_000_000
_GAUSSIAN_REACH = 5.0  # Bandwidths. Four millionths of the kernel lie beyond.


@dataclass(frozen=True)
class Surface:
    """`values` are per km2, the northern row first."""

    values: Floats
    west: float
    north: float
    cell: float


def density_surface(
    xy: Floats,
    bandwidth: float,
    *,
    weights: Floats | None = None,
    kernel: Kernel = "gaussian",
    cell: float | None = None,
) -> Surface:
    """The quartic ("bisquare") kernel ends at the bandwidth, as in QGIS's heatmap."""
    radius = bandwidth * (_GAUSSIAN_REACH if kernel == "gaussian" else 1)
    span = np.ptp(xy, axis=0) + 2 * radius
    cell = cell or float(f"{max(min(bandwidth / 20, span.max() / 500), span.max() / 2000):.2g}")
    if np.prod(span / cell + 5) > MOST_CELLS:
        raise Refusal(
            tr(
                "The raster would have more than {limit:,} cells. "
                "Choose a cell size of at least {size:,.0f} m, or leave it empty.",
                limit=MOST_CELLS,
                size=np.ceil(span.max() / (np.sqrt(MOST_CELLS) - 5)),
            )
        )
    reach = int(np.ceil(radius / cell))
    west, north = xy[:, 0].min() - (reach + 0.5) * cell, xy[:, 1].max() + (reach + 0.5) * cell
    position = np.column_stack([xy[:, 1].max() - xy[:, 1], xy[:, 0] - xy[:, 0].min()]) / cell
    counts = _share_out(position, np.ones(len(xy)) if weights is None else weights)
    offsets = np.arange(-reach, reach + 1) * cell
    distance = np.hypot(offsets[:, None], offsets)
    stamp = kernel_weights(distance, bandwidth, kernel) * (distance <= radius)
    values = _convolve(counts, stamp / stamp.sum()) * M2_PER_KM2 / cell**2
    return Surface(values.astype(np.float32), float(west), float(north), cell)


def _share_out(position: Floats, weights: Floats) -> Floats:
    """Divide each point among the four nearest cell centres, so that it keeps its exact place."""
    first = np.floor(position).astype(np.int64)
    counts = np.zeros(first.max(axis=0) + 2)
    for corner in np.array([[0, 0], [0, 1], [1, 0], [1, 1]]):
        share = np.prod(1 - np.abs(position - first - corner), axis=1)
        np.add.at(counts, tuple((first + corner).T), share * weights)
    return counts


def _convolve(counts: Floats, stamp: Floats) -> Floats:
    height, width = np.add(counts.shape, stamp.shape) - 1
    padded = (next_fast_len(height), next_fast_len(width))
    full = irfft2(rfft2(counts, padded) * rfft2(stamp, padded), padded)[:height, :width]
    # Rounding leaves specks, some negative, where there is no density.
    return np.where(full > 1e-12 * full.max(), full, 0.0)
