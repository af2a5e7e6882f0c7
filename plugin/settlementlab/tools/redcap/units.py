"""What is zoned: villages, or townships or patches that stand for several."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...stats.arrays import Floats, Ints
from ...stats.neighbours import Graph, from_pairs, pairs, parts


@dataclass(frozen=True)
class Units:
    values: Floats
    graph: Graph
    """Connected and symmetric. An entry counts the links between the two units' villages."""
    weights: Floats
    """The number of villages in each."""
    sizes: Floats
    minimum: float = 0.0
    """The least sum of `sizes` that a zone may hold."""

    @staticmethod
    def of(
        values: Floats, graph: Graph, minimum: float = 0.0, sizes: Floats | None = None
    ) -> "Units":
        ones = np.ones(len(values))
        values = np.ascontiguousarray(values, dtype=np.float64)
        return Units(values, graph, ones, ones if sizes is None else sizes, minimum)

    def __len__(self) -> int:
        return len(self.values)

    def means(self, labels: Ints) -> Floats:
        """One row for each label from 0."""
        sums = _members(labels, self.weights) @ self.values
        return np.asarray(sums / np.bincount(labels, self.weights)[:, None])

    def within(self, labels: Ints) -> float:
        """The sum of squares within the zones."""
        left = self.values - self.means(labels)[labels]
        return float(self.weights @ np.einsum("ij,ij->i", left, left))

    def ratio(self, labels: Ints) -> float:
        """The share of the sum of squares that lies between the zones."""
        return 1 - self.within(labels) / self.within(np.zeros_like(labels))

    def border(self, labels: Ints) -> float:
        """The number of links between villages of different zones."""
        own = np.repeat(labels, np.diff(self.graph.indptr))
        return float(self.graph.data @ (own != labels[self.graph.indices]) / 2)

    def pieces(self, labels: Ints) -> Ints:
        """A number from 0 for each connected piece of each label."""
        first, second = pairs(self.graph)
        inside = labels[first] == labels[second]
        return parts(from_pairs(first[inside], second[inside], len(self)))

    def pooled(self, labels: Ints) -> "Units":
        """One unit for each label from 0."""
        first, second = np.repeat(labels, np.diff(self.graph.indptr)), labels[self.graph.indices]
        across, count = first != second, labels.max() + 1
        links = self.graph.data[across], (first[across], second[across])
        graph = sparse.csr_array(links, shape=(count, count))
        weights, sizes = (
            np.bincount(labels, of).astype(float) for of in (self.weights, self.sizes)
        )
        return Units(self.means(labels), graph, weights, sizes, self.minimum)


def _members(labels: Ints, weights: Floats) -> sparse.csc_array:
    return sparse.csc_array((weights, labels, np.arange(len(labels) + 1)))
