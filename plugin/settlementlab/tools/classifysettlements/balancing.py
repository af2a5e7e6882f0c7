"""Giving small classes their say, in the training rows only."""

from enum import Enum

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ...stats.arrays import Bools, Floats, Ints

SMOTE_NEIGHBOURS = 5


class Balancing(Enum):
    MILD_WEIGHTS = "mild weights"
    WEIGHTS = "weights"
    SMOTE = "smote"
    NONE = "none"


def row_weights(y: Ints, balancing: Balancing) -> Floats:
    """Full weights make all classes weigh the same; mild ones are their square roots. Mean 1."""
    strength = {Balancing.WEIGHTS: 1.0, Balancing.MILD_WEIGHTS: 0.5}.get(balancing, 0.0)
    weights = np.bincount(y)[y] ** -strength
    return np.asarray(weights / weights.mean())


def smote(X: Floats, y: Ints, space: Floats, categorical: Bools, seed: int) -> tuple[Floats, Ints]:
    """The rows, then synthetic ones that bring each class up to the largest.

    A synthetic row lies between a real one and a neighbour of its class, found in `space`.
    Categories, 0/1 fields and gaps cannot be interpolated: they come from the nearer of the two.
    """
    rng = np.random.default_rng(seed)
    copied = categorical | np.array([len(np.unique(c[~np.isnan(c)])) <= 2 for c in X.T])
    sizes = np.bincount(y)
    rows, labels = [X], [y]
    for label in np.flatnonzero((sizes > 0) & (sizes < sizes.max())):
        members = np.flatnonzero(y == label)
        wanted = sizes.max() - sizes[label]
        start = rng.integers(len(members), size=wanted)
        neighbours = _nearest_others(space[members])
        end = neighbours[start, rng.integers(neighbours.shape[1], size=wanted)]
        first, second, step = X[members[start]], X[members[end]], rng.random((wanted, 1))
        between = first + step * (second - first)
        nearer = np.where(step < 0.5, first, second)
        rows.append(np.where(copied | np.isnan(between), nearer, between))
        labels.append(np.full(wanted, label))
    return np.vstack(rows), np.concatenate(labels)


def _nearest_others(space: Floats) -> Ints:
    if len(space) == 1:
        return np.zeros((1, 1), dtype=np.int64)
    search = NearestNeighbors(n_neighbors=min(SMOTE_NEIGHBOURS, len(space) - 1)).fit(space)
    return np.asarray(search.kneighbors(return_distance=False))
