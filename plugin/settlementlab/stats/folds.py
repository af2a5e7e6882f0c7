"""Folds for cross-validation. Each function gives every row the number of its test fold."""

from collections.abc import Iterator

import numpy as np

from .arrays import Floats, Ints


def random_folds(rows: int, count: int, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(rows) % count


def stratified_folds(classes: Ints, count: int, seed: int) -> Ints:
    """Deals each class out in turn, so a class smaller than `count` is spread as far as it goes."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    folds = np.empty(len(classes), dtype=np.int64)
    folds[by_class] = np.arange(len(classes)) % count
    return folds


def group_folds(groups: Ints, count: int) -> Ints:
    """Whole groups, largest first, each into the emptiest fold. Few groups give fewer folds."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    load = np.zeros(min(count, len(sizes)))
    fold_of_group = np.empty(len(sizes), dtype=np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        fold_of_group[group] = load.argmin()
        load[fold_of_group[group]] += sizes[group]
    return fold_of_group[members]


def block_folds(xy: Floats, count: int, seed: int) -> Ints:
    """Compact k-means blocks. Stacked points share a block."""
    from sklearn.cluster import KMeans

    count = min(count, len(np.unique(xy, axis=0)))
    return np.asarray(KMeans(count, n_init=1, random_state=seed).fit_predict(xy), dtype=np.int64)


def splits(folds: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The training rows and the test rows of each fold."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
