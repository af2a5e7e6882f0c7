"""Fitting candidates on one set of rows, and their weighted soft vote."""

from dataclasses import dataclass

import numpy as np

from ...stats.arrays import Bools, Floats, Ints
from ...stats.encoding import Encoding
from .balancing import Balancing, row_weights, smote
from .learners import LEARNERS, PUBLISHED, QUICK, Training
from .predictors import Predictor


@dataclass(frozen=True)
class Recipe:
    """`published` takes the paper's settings, its mean imputation and its ranking by accuracy."""

    published: bool = False
    balancing: Balancing = Balancing.MILD_WEIGHTS
    members: int = 3
    seed: int = 0

    def prepare(self, X: Floats, y: Ints, categorical: Bools) -> Training:
        """Everything learned ahead of the fit, from these rows alone."""
        encoding = Encoding.learn(X, categorical, soften_tails=not self.published)
        if self.balancing is Balancing.SMOTE:
            X, y = smote(X, y, encoding.apply(X).filled, categorical, self.seed)
        return Training(encoding.apply(X), y, row_weights(y, self.balancing), self.seed)

    def fit(self, name: str, data: Training) -> Predictor:
        settings = dict((PUBLISHED if self.published else QUICK)[name])
        if self.balancing in (Balancing.WEIGHTS, Balancing.MILD_WEIGHTS):
            settings.pop("class_weight", None)  # The rows carry their weights already.
        return LEARNERS[name](data, settings)


@dataclass(frozen=True)
class Ensemble:
    encoding: Encoding
    members: dict[str, Predictor]
    weights: dict[str, float]

    def probabilities(self, X: Floats) -> Floats:
        design = self.encoding.apply(X)
        votes = {name: member.probabilities(design) for name, member in self.members.items()}
        return vote(votes, self.weights)


def vote(probabilities: dict[str, Floats], weights: dict[str, float]) -> Floats:
    return np.asarray(sum(weight * probabilities[name] for name, weight in weights.items()))


def choose_members(scores: dict[str, float], count: int) -> dict[str, float]:
    """The best `count` candidates, best first, each weighted by its share of their scores."""
    best = sorted(scores, key=lambda name: -scores[name])[:count]
    total = sum(scores[name] for name in best)
    return {name: scores[name] / total if total else 1 / len(best) for name in best}
