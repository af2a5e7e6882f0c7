"""Scores of predicted classes, with 95% intervals. All follow from the confusion matrix."""

from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Floats, Ints

_Z = 1.959964
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Rates:
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class ClassScores:
    """Rows of `confusion` are the given classes, and columns the predicted ones."""

    confusion: Floats
    accuracy: Estimate
    macro: Rates
    by_class: list[Rates]


def confusion_matrix(given: Ints, predicted: Ints, class_count: int) -> Floats:
    cells = np.bincount(given * class_count + predicted, minlength=class_count**2)
    return cells.reshape(class_count, class_count).astype(float)


def accuracy(confusion: Floats) -> float:
    return float(np.trace(confusion) / confusion.sum())


def macro_f1(confusion: Floats) -> float:
    return float(_macro_rates(confusion)[2])


def score_classes(confusion: Floats, seed: int) -> ClassScores:
    """Proportions get Wilson's interval, which holds for tiny classes; means get a bootstrap."""
    total = round(confusion.sum())
    # A Bayesian bootstrap, with two imagined rows: a few rows, all right, prove no certainty.
    possible = np.outer(confusion.any(axis=1), confusion.any(axis=0))
    weights = confusion + 2 * possible / possible.sum()
    drawn = np.random.default_rng(seed).gamma(weights, size=(_RESAMPLES, *confusion.shape))
    resampled = _macro_rates(drawn)
    low, high = np.percentile(resampled, [2.5, 97.5], axis=1)
    macro = [
        Estimate(float(value), float(min(value, below)), float(max(value, above)))
        for value, below, above in zip(_macro_rates(confusion), low, high, strict=True)
    ]
    counts = zip(np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0), strict=True)
    return ClassScores(
        confusion=confusion,
        accuracy=wilson(np.trace(confusion), total),
        macro=Rates(*macro),
        by_class=[_class_rates(*of_class) for of_class in counts],
    )


def wilson(hits: float, tries: float) -> Estimate:
    if tries == 0:
        return Estimate(0.0, 0.0, 1.0)
    centre = (hits + _Z**2 / 2) / (tries + _Z**2)
    reach = _Z * np.sqrt(hits * (tries - hits) / tries + _Z**2 / 4) / (tries + _Z**2)
    return Estimate(
        float(hits / tries), float(max(centre - reach, 0)), float(min(centre + reach, 1))
    )


def _class_rates(hits: float, given: float, predicted: float) -> Rates:
    # F1 = 2J / (1 + J), and J is a proportion: hits among the rows given or predicted this class.
    jaccard = wilson(hits, given + predicted - hits)
    f1 = Estimate(*(2 * j / (1 + j) for j in (jaccard.value, jaccard.low, jaccard.high)))
    return Rates(wilson(hits, predicted), wilson(hits, given), f1)


def _macro_rates(confusion: Floats) -> Floats:
    """Mean precision, recall and F1 over the classes that occur, for one matrix or a stack."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    given, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    tries = np.array([predicted, given, (given + predicted) / 2])
    rates = hits / np.where(tries > 0, tries, 1)
    return np.asarray(rates.sum(axis=-1) / (given + predicted > 0).sum(axis=-1))
