"""Whether a feature resembles those that a model was trained on."""

from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..arrays import Bools, Floats
from .encoding import Encoding

# Of n new values, about 2 lie outside the range of n earlier ones by chance, but only just.
_RANGE_MARGIN = 0.25
# Keeps the search, and the saved model, small.
_MOST_EXAMPLES = 5000


@dataclass(frozen=True)
class Familiarity:
    """`reach` is the distance within which 99% of the `examples` have another of them."""

    lowest: Floats
    highest: Floats
    examples: Floats
    reach: float
    most_gaps: int

    @classmethod
    def learn(cls, X: Floats, encoding: Encoding) -> "Familiarity":
        examples = encoding.apply(X[:: 1 + len(X) // _MOST_EXAMPLES]).filled
        apart, _ = NearestNeighbors(n_neighbors=1).fit(np.unique(examples, axis=0)).kneighbors()
        return cls(
            lowest=np.fmin.reduce(X),
            highest=np.fmax.reduce(X),
            examples=examples,
            reach=float(np.quantile(apart, 0.99, method="higher")),
            most_gaps=int(np.isnan(X).sum(axis=1).max()),
        )

    def outside(self, X: Floats, margin: float = 0.0) -> Bools:
        """The cells beyond the training range, widened by a share of itself."""
        allowance = margin * (self.highest - self.lowest)
        return np.asarray((self.lowest - allowance > X) | (self.highest + allowance < X))

    def unfamiliar(self, X: Floats, encoding: Encoding) -> Bools:
        """Far out on one predictor, far from every example, or mostly blank."""
        search = NearestNeighbors(n_neighbors=1).fit(self.examples)
        nearest = search.kneighbors(encoding.apply(X).filled)[0][:, 0]
        blank = np.isnan(X).sum(axis=1) > max(self.most_gaps, X.shape[1] / 2)
        far_out = self.outside(X, _RANGE_MARGIN).any(axis=1)
        return np.asarray(far_out | (nearest > self.reach * (1 + 1e-6)) | blank)
