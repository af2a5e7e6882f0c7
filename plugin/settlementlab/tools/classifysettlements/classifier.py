"""The final model: training it, and what it says of each feature."""

from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Bools, Floats, Ints
from ...stats.explanation import Explanation
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from .ensemble import Ensemble, Recipe
from .familiarity import Familiarity
from .shapley import Walks, explain, representative_rows
from .validation import Validation

COVERAGE = 0.9
# A held-out prediction disputes a label from this probability up.
DISPUTE_CONFIDENCE = 0.7

_SHAP_PREDICTIONS = 1_200_000
_FEWEST_WALKS, _MOST_WALKS = 8, 64


@dataclass(frozen=True)
class Classifier:
    """A class is in a feature's conformal set when its probability reaches `set_threshold`."""

    ensemble: Ensemble
    set_threshold: float
    familiarity: Familiarity
    walks: Walks


@dataclass(frozen=True)
class Classified:
    probabilities: Floats
    sets: Bools
    unfamiliar: Bools
    explanations: list[Explanation]

    @property
    def predicted(self) -> Ints:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def contributions(self) -> Floats:
        """Each feature's SHAP values for its own predicted class."""
        by_class = np.stack([explanation.values for explanation in self.explanations])
        return np.asarray(by_class[self.predicted, np.arange(len(self.probabilities))])


def affordable_walks(rows: int, predictors: int) -> int:
    """An even number of SHAP walks, within a fixed budget of predictions where that is possible."""
    pairs = _SHAP_PREDICTIONS // (2 * rows * predictors)
    return int(np.clip(2 * pairs, _FEWEST_WALKS, _MOST_WALKS))


def train(
    X: Floats,
    y: Ints,
    categorical: Bools,
    validation: Validation,
    *,
    recipe: Recipe,
    walk_count: int,
    progress: Progress = SILENT,
) -> Classifier:
    """Refits the members that `validation` chose, on all the labelled rows."""
    data = recipe.prepare(X, y, categorical)
    names = list(validation.weights)
    fitted = fan_out(lambda name: recipe.fit(name, data), names, progress)
    members = dict(zip(names, fitted, strict=True))
    ensemble = Ensemble(data.design.encoding, members, validation.weights)
    background = representative_rows(X, ensemble.probabilities(X), walk_count)
    return Classifier(
        ensemble=ensemble,
        set_threshold=conformal_threshold(validation.held_out[np.arange(len(y)), y]),
        familiarity=Familiarity.learn(X, ensemble.encoding),
        walks=Walks.draw(X[background], recipe.seed),
    )


def classify(model: Classifier, X: Floats, progress: Progress = SILENT) -> Classified:
    probabilities = model.ensemble.probabilities(X)
    return Classified(
        probabilities=probabilities,
        sets=conformal_sets(probabilities, model.set_threshold),
        unfamiliar=model.familiarity.unfamiliar(X, model.ensemble.encoding),
        explanations=explain(model.ensemble.probabilities, X, model.walks, progress),
    )


def conformal_threshold(of_given: Floats) -> float:
    """From the held-out probability of each given label, with the finite-sample correction."""
    may_miss = int((len(of_given) + 1) * (1 - COVERAGE) + 1e-9)
    return float(np.sort(of_given)[may_miss - 1]) if may_miss else 0.0


def conformal_sets(probabilities: Floats, threshold: float) -> Bools:
    """The likeliest class is always in, so no set is empty."""
    return np.asarray(probabilities >= probabilities.max(axis=1, keepdims=True).clip(max=threshold))


def disputed(held_out: Floats, y: Ints) -> Bools:
    return np.asarray((held_out.argmax(axis=1) != y) & (held_out.max(axis=1) >= DISPUTE_CONFIDENCE))
