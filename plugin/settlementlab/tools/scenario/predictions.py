"""A saved model of a number, and its refits, as plain predictors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import stdtrit

from ...data.model_file import COVERAGE
from ...data.model_state import from_state
from ...data.sample import Sample
from ...stats.arrays import Floats
from ..applymodel.opened import OpenedModel

if TYPE_CHECKING:
    from ...stats.forest.model import Forest
    from ...stats.gwr.surface import Surface

Predict = Callable[[Sample], Floats]

_FOLDS = 5


@dataclass(frozen=True)
class Predictors:
    own: Predict
    refits: Sequence[Predict] = ()
    """Each was fitted without one fold of the training villages."""


def predictors_of(model: OpenedModel) -> Predictors:
    readers = {"forestshap": _forest, "gwxgboost": _boosting, "gwr": _local, "mgwr": _local}
    if model.saved.algorithm not in readers:
        return Predictors(partial(_index, model))
    with model.restoring():
        return readers[model.saved.algorithm](model.saved.state)


def margin(refits: Floats) -> Floats:
    """Half the width of the interval, by the jackknife. The first axis counts the refits."""
    count = len(refits)
    if count < 2:
        return np.full(refits.shape[1:], np.nan)
    error = np.sqrt((count - 1) * refits.var(axis=0))
    return np.asarray(stdtrit(count - 1, (1 + COVERAGE) / 2) * error)


def _index(model: OpenedModel, sample: Sample) -> Floats:
    return np.asarray(model.apply(sample).fields[0].values, dtype=float)


def _forest(state: Mapping[str, Any]) -> Predictors:
    from ..forestshap.run import SavedForest

    def of(forest: "Forest") -> Predict:
        return lambda sample: forest.predict(sample.X)

    saved = from_state(SavedForest, state)
    return Predictors(of(saved.forest), [of(refit) for refit in saved.refits])


def _boosting(state: Mapping[str, Any]) -> Predictors:
    from ..gwxgboost.run import places_of
    from ..gwxgboost.saved import SavedBoosting

    def of(model: Any) -> Predict:
        return lambda sample: model.predict(places_of(sample))[0]

    model = from_state(SavedBoosting, state).model
    return Predictors(of(model), [of(refit) for refit in model.refits()])


def _local(state: Mapping[str, Any]) -> Predictors:
    """GWR and MGWR keep their training rows, so they are refitted here."""
    from ...stats.folds import random_folds, splits
    from ...stats.gwr.surface import Surface

    surface = from_state(Surface, state)
    refits = []
    for kept, _ in splits(random_folds(len(surface.y), _FOLDS, 0)):
        rows = {n: getattr(surface, n)[kept] for n in ("xy", "X", "y", "fitted_coefficients")}
        widths = surface.bandwidths
        if surface.adaptive:
            widths = np.floor(widths * len(kept) / len(surface.y))
        exposure = surface.exposure[kept] if len(surface.exposure) else surface.exposure
        refits.append(replace(surface, **rows, exposure=exposure, bandwidths=widths))
    return Predictors(partial(_at_places, surface), [partial(_at_places, s) for s in refits])


def _at_places(surface: "Surface", sample: Sample) -> Floats:
    count = surface.X.shape[1] - 1
    exposure = np.maximum(sample.X[:, count:].prod(axis=1), 0)
    return surface.predict(surface.coefficients_at(sample.xy), sample.X[:, :count], exposure)
