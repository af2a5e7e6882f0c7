"""Backfitting: MGWR's coefficients at given bandwidths, one term at a time.

It works on the residual of the global fit, so each coefficient here is a departure from the global
one. That changes nothing, except that damping then draws towards the global fit, not towards zero.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from . import loops
from .single import Unfittable
from .weights import Weights, as_table

MEMORY_OF_SWEEPS = 8
WATCHED_ROWS = 6000
DAMPING = 0.01


@dataclass(frozen=True)
class Smoother:
    """The local regression on one term alone."""

    x: Floats
    weights: Weights
    squares: Floats  # The weighted sum of x squared around each place.

    @classmethod
    def of(cls, term: int, X: Floats, weights: Weights) -> "Smoother":
        x = np.ascontiguousarray(X[:, term])
        squares = weights.sums(x * x)
        if not squares.min() > 0:
            raise Unfittable(term)
        return cls(x, weights, squares)

    @property
    def trace(self) -> float:
        return float(self.weights.own @ (self.x * self.x / self.squares))

    def damped(self, damping: float) -> "Smoother":
        return Smoother(self.x, self.weights, self.squares * (1 + damping))

    def refit(self, coefficient: Floats, residual: Floats, out: Floats) -> None:
        """Puts the term's new coefficient in `out`, and brings `residual` up to date."""
        x, inverse = self.x.astype(residual.dtype), (1 / self.squares).astype(residual.dtype)
        loops.add_scaled(as_table(residual), as_table(coefficient), x)
        self.weights.sums(residual, x, inverse, out)
        loops.add_scaled(as_table(residual), as_table(out), -x)


def converge(
    smoothers: list[Smoother], y: Floats, start: Floats, tolerance: float, most_sweeps: int = 300
) -> tuple[Floats, bool]:
    """Backfit until a sweep changes the coefficients by under `tolerance` of their size.

    `y` is one outcome or a column for each of several; `start` has one such array for each term.
    Anderson acceleration mixes the last few sweeps, which cuts their number several times over.
    """
    design = np.array([smoother.x for smoother in smoothers], dtype=y.dtype)
    scale = np.sqrt(np.mean(design**2, axis=1)).reshape((-1,) + (1,) * y.ndim)
    # A sample of a large layer's rows shows well enough how the sweeps are moving.
    watched = np.s_[:, :: 1 + len(y) // WATCHED_ROWS]
    results = np.empty((MEMORY_OF_SWEEPS, start.size), y.dtype)
    changes = np.empty((MEMORY_OF_SWEEPS, start[watched].size), y.dtype)
    products, current = np.empty((MEMORY_OF_SWEEPS, MEMORY_OF_SWEEPS)), start
    for sweep in range(most_sweeps):
        slot, kept = sweep % MEMORY_OF_SWEEPS, min(sweep + 1, MEMORY_OF_SWEEPS)
        result = results[slot].reshape(start.shape)
        sweep_once(smoothers, y, current, result)
        changes[slot] = ((result[watched] - current[watched]) * scale).ravel()
        products[slot, :kept] = products[:kept, slot] = changes[:kept] @ changes[slot]
        sizes = result[watched] * scale
        if products[slot, slot] <= tolerance**2 * np.vdot(sizes, sizes):
            return result.copy(), True
        mix = _mixture(products[:kept, :kept]).astype(y.dtype)
        current = (mix @ results[:kept]).reshape(start.shape)
    return current, False


def sweep_once(smoothers: list[Smoother], y: Floats, current: Floats, result: Floats) -> None:
    """Refit each term in turn, into `result`."""
    residual = y.copy()
    for smoother, coefficient in zip(smoothers, current, strict=True):
        loops.add_scaled(as_table(residual), as_table(coefficient), -smoother.x.astype(y.dtype))
    for term, smoother in enumerate(smoothers):
        smoother.refit(current[term], residual, result[term])


def _mixture(products: Floats) -> Floats:
    """The weights, summing to one, under which the past changes cancel best."""
    mix = np.linalg.solve(products + 1e-6 * np.diag(np.diag(products)), np.ones(len(products)))
    return np.asarray(mix / mix.sum())


def needs_damping(smoothers: list[Smoother], y: Floats) -> bool:
    """Whether plain backfitting fails to settle, or settles on a worse fit than a damped one.

    That happens where two terms can stand in for each other, as when a field is all but constant
    within its bandwidth: their coefficients then drift far apart in opposite directions.
    """
    design = np.array([smoother.x for smoother in smoothers])
    damped = [smoother.damped(DAMPING) for smoother in smoothers]
    steady, _ = converge(damped, y, np.zeros(design.shape), 1e-4)
    free, settled = converge(smoothers, y, steady, 1e-6, most_sweeps=80)
    with_damping, without = (np.sum((y - (design * b).sum(axis=0)) ** 2) for b in (steady, free))
    # Among more rows, a smaller loss counts.
    return not settled or without > (1 + np.clip(10 / len(y), 0.001, 0.01)) * with_damping
