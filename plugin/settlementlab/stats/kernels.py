"""Distances, nearest neighbours and kernel weights. The kernels are those of mgwr 2.2.1."""

from typing import Literal

import numpy as np

from .arrays import Floats, Ints

Kernel = Literal["bisquare", "gaussian", "exponential"]

# An adaptive bandwidth reaches just past its last neighbour, whose bisquare weight is then not 0.
ADAPTIVE_MARGIN = 1.0000001
# Where every neighbour is stacked on the place itself, they alone get weight, and equally.
SHORTEST_BANDWIDTH = 1e-6


def squared_distances(places: Floats, xy: Floats) -> Floats:
    """One row for each of `places`, one column for each of `xy`."""
    squares = np.square(places[:, :1] - xy[:, 0])
    squares += np.square(places[:, 1:] - xy[:, 1])
    return np.asarray(squares)


def distances(places: Floats, xy: Floats) -> Floats:
    return np.sqrt(squared_distances(places, xy))


def kernel_weights(distance: Floats, bandwidth: Floats | float, kernel: Kernel) -> Floats:
    """Weights that fall from 1 at distance 0. The two arrays broadcast against each other."""
    scaled = distance / bandwidth
    if kernel == "bisquare":
        return np.square(np.maximum(1 - np.square(scaled), 0))
    return np.exp(-0.5 * np.square(scaled) if kernel == "gaussian" else -scaled)


def just_beyond(distance: Floats) -> Floats:
    """The adaptive bandwidth whose last neighbour is at `distance`."""
    return np.maximum(distance * ADAPTIVE_MARGIN, SHORTEST_BANDWIDTH)


def adaptive_bandwidths(places: Floats, xy: Floats, count: int) -> Floats:
    """For each place, the distance that takes in `count` of `xy`. A point at the place counts."""
    from scipy.spatial import KDTree

    return just_beyond(KDTree(xy).query(places, k=[count])[0][:, 0])


def nearest_neighbours(xy: Floats, count: int) -> tuple[Floats, Ints]:
    """Distances to, and rows of, each point's `count` nearest others, nearest first.

    A point is left out of its own list by its row, so stacked points are each other's neighbours.
    """
    from scipy.spatial import KDTree

    found, rows = KDTree(xy).query(xy, k=range(1, count + 2))
    others = rows != np.arange(len(xy))[:, None]
    # In a stack of more than `count` points, the point itself may not have been returned.
    others[others.all(axis=1), -1] = False
    return found[others].reshape(-1, count), rows[others].reshape(-1, count)
