"""Folds for cross-validation. Each function gives every row the number of its test fold."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrays import Floats, Ints


def choose_folds(
    places: Ints,
    count: int,
    seed: int,
    *,
    classes: Ints | None = None,
    groups: Ints | None = None,
    xy: Floats | None = None,
) -> Ints:
    """Whole `groups`, or else blocks of `xy`, or else stratified by `classes`, or else random.

    Rows of one place share a fold, which the place's first row decides. Too few places, groups
    or members of the largest class give fewer than `count` folds.
    """
    _, first, place_of_row = np.unique(places, return_index=True, return_inverse=True)
    if groups is not None:
        folds = _group_folds(groups[first], count)
    elif xy is not None:
        folds = block_folds(xy[first], count, seed)
    elif classes is not None:
        folds = _stratified_folds(classes[first], count, seed)
    else:
        folds = random_folds(len(first), count, seed)
    return folds[place_of_row]


def random_folds(rows: int, count: int, seed: int) -> Ints:
    from sklearn.model_selection import KFold

    return _numbered(KFold, min(count, rows), np.arange(rows), shuffle=True, random_state=seed)


def _stratified_folds(classes: Ints, count: int, seed: int) -> Ints:
    """A class smaller than `count` is spread as far as it goes."""
    from sklearn.model_selection import StratifiedKFold

    count = min(count, np.unique(classes, return_counts=True)[1].max())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return _numbered(StratifiedKFold, count, classes, shuffle=True, random_state=seed)


def _group_folds(groups: Ints, count: int) -> Ints:
    """Whole groups, largest first, each into the emptiest fold."""
    from sklearn.model_selection import GroupKFold

    return _numbered(GroupKFold, min(count, len(np.unique(groups))), groups, groups)


def block_folds(xy: Floats, count: int, seed: int) -> Ints:
    """Compact k-means blocks. Stacked points share a block."""
    from sklearn.cluster import KMeans

    count = min(count, len(np.unique(xy @ [1, 1j])))
    return np.asarray(KMeans(count, n_init=1, random_state=seed).fit_predict(xy), dtype=np.int64)


def splits(folds: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The training rows and the test rows of each fold."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _numbered(
    splitter: Any, count: int, labels: Ints, groups: Ints | None = None, **options: Any
) -> Ints:
    folds = np.zeros(len(labels), dtype=np.int64)
    if count > 1:
        for fold, (_, test) in enumerate(splitter(count, **options).split(labels, labels, groups)):
            folds[test] = fold
    return folds
