"""Backfitting: MGWR's coefficients at given bandwidths, one term at a time.

It works on the residual of the global fit, so each coefficient here is a departure from the global
one. That changes nothing, except that damping then draws towards the global fit, not towards zero.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from . import loops
from .loops import Weights
from .single import Unfittable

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
        squares, trace = loops.squares_and_trace(weights, x)
        if trace == np.inf:
            raise Unfittable(term)
        return cls(x, weights, squares)

    def damped(self, damping: float) -> "Smoother":
        return Smoother(self.x, self.weights, self.squares * np.float32(1 + damping))

    def refit(self, coefficient: Floats, residual: Floats, room: Floats, out: Floats) -> None:
        loops.refit(self.weights, self.x, self.squares, coefficient, residual, room, out)


def converge(
    smoothers: list[Smoother], y: Floats, start: Floats, tolerance: float, most_sweeps: int = 300
) -> tuple[Floats, bool]:
    """Backfit until a sweep changes the coefficients by under `tolerance` of their size.

    `y` is one outcome or a column for each of several; `start` has one such array for each term.
    Anderson acceleration mixes the last few sweeps, which cuts their number several times over.
    """
    design, room = _design(smoothers), _room(smoothers, y)
    # A sample of a large layer's rows shows well enough how the sweeps are moving.
    stride, scale = 1 + len(y) // WATCHED_ROWS, np.sqrt(np.mean(design**2, axis=1))
    results = np.empty((MEMORY_OF_SWEEPS, *start.shape), y.dtype)
    changes = np.empty((MEMORY_OF_SWEEPS, start[:, ::stride].size), y.dtype)
    products, current = np.empty((MEMORY_OF_SWEEPS, MEMORY_OF_SWEEPS)), start.copy()
    for sweep in range(most_sweeps):
        slot, kept = sweep % MEMORY_OF_SWEEPS, min(sweep + 1, MEMORY_OF_SWEEPS)
        _sweep(smoothers, design, y, current, room, results[slot])
        size = loops.note_change(current, results[slot], scale, stride, changes[slot])
        products[slot, :kept] = products[:kept, slot] = changes[:kept] @ changes[slot]
        if products[slot, slot] <= tolerance**2 * size:
            np.copyto(current, results[slot])
            return current, True
        mix = _mixture(products[:kept, :kept]).astype(y.dtype)
        np.matmul(mix, results[:kept].reshape(kept, -1), out=current.reshape(-1))
    return current, False


def sweep_once(smoothers: list[Smoother], y: Floats, coefficients: Floats) -> None:
    """Refit each term in turn, in place."""
    _sweep(smoothers, _design(smoothers), y, coefficients, _room(smoothers, y), coefficients)


def _sweep(
    smoothers: list[Smoother], design: Floats, y: Floats, current: Floats, room: Floats, out: Floats
) -> None:
    residual, rest = room[: len(y)], room[len(y) :]
    loops.put_residual(y, design, current, residual)
    for term, smoother in enumerate(smoothers):
        smoother.refit(current[term], residual, rest, out[term])


def _design(smoothers: list[Smoother]) -> Floats:
    return np.array([smoother.x for smoother in smoothers])


def _room(smoothers: list[Smoother], y: Floats) -> Floats:
    """For the residual and the sums. Fresh memory for each refit would cost more than the refit."""
    return np.empty((len(y) + loops.room_for(smoothers[0].weights.tree), *y.shape[1:]), y.dtype)


def _mixture(products: Floats) -> Floats:
    """The weights, summing to one, under which the past changes cancel best."""
    mix = np.linalg.solve(products + 1e-6 * np.diag(np.diag(products)), np.ones(len(products)))
    return np.asarray(mix / mix.sum())


def needs_damping(smoothers: list[Smoother], y: Floats) -> bool:
    """Whether plain backfitting fails to settle, or settles on a worse fit than a damped one.

    That happens where two terms can stand in for each other, as when a field is all but constant
    within its bandwidth: their coefficients then drift far apart in opposite directions.
    """
    design = _design(smoothers)
    damped = [smoother.damped(DAMPING) for smoother in smoothers]
    steady, _ = converge(damped, y, np.zeros(design.shape), 1e-4)
    free, settled = converge(smoothers, y, steady, 1e-6, most_sweeps=80)
    with_damping, without = (np.sum((y - (design * b).sum(axis=0)) ** 2) for b in (steady, free))
    # Among more rows, a smaller loss counts.
    return not settled or without > (1 + np.clip(10 / len(y), 0.001, 0.01)) * with_damping
