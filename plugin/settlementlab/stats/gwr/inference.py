"""MGWR at given bandwidths, with the traces and variances of its hat matrices."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Floats
from ..kernels import distances, kernel_weights
from ..progress import SILENT, Progress
from .backfit import Smoother, converge
from .weights import Space

PROBES = 384
# The relative error that 95% of standard errors stay under, even for a global term.
PROBE_ERROR = 1.96 / (2 * PROBES) ** 0.5
PROBES_AT_ONCE = 32
# A smoother reproduces a constant coefficient, so I - S is singular with no damping at all.
LEAST_DAMPING = 1e-9
LOW_RANK = 16


@dataclass(frozen=True)
class Inference:
    coefficients: Floats
    variances: Floats  # For a unit error variance.
    enp: Floats  # For each term.
    converged: bool = True


def infer_exactly(
    space: Space,
    X: Floats,
    y: Floats,
    bandwidths: Floats,
    damping: float,
    progress: Progress = SILENT,
) -> Inference:
    """Solve for the point that backfitting converges to, without iterating.

    There b = B (e + x b) for each term, where B is its local regression and e the residual.
    So b = G e with G = B inv(I - x B), and e = inv(I + sum of x G) y.
    """
    rows, between = len(y), distances(space.xy, space.xy)
    total, gains = np.eye(rows), {}
    for bandwidth in progress.part(0, 0.6).each(np.unique(bandwidths)):
        weights = _factorised(
            kernel_weights(between, space.reach(bandwidth)[:, None], space.kernel)
        )
        for term in np.flatnonzero(bandwidths == bandwidth):
            gains[term] = _gain(weights, X[:, term], max(damping, LEAST_DAMPING))
            first, *others = gains[term]
            total += reduce(np.matmul, others, X[:, [term]] * first)
    to_overall = np.linalg.pinv(X)
    to_residual = np.linalg.solve(total, np.eye(rows) - X @ to_overall)
    coefficients, variances, enp = np.empty(X.shape), np.empty(X.shape), np.empty(X.shape[1])
    for term in progress.part(0.6, 1).each(gains):
        to_coefficient = to_residual
        for factor in reversed(gains[term]):
            to_coefficient = factor @ to_coefficient
        to_coefficient += to_overall[term]
        coefficients[:, term] = to_coefficient @ y
        variances[:, term] = np.einsum("ij,ij->i", to_coefficient, to_coefficient)
        enp[term] = X[:, term] @ np.diagonal(to_coefficient)
    return Inference(coefficients, variances, enp)


def _factorised(weights: Floats) -> list[Floats]:
    """A tall and a flat factor, if their product is `weights` to rounding; else `weights` itself.

    A bisquare kernel that reaches every point is a polynomial of the coordinates, of rank 9.
    """
    images = weights @ np.random.default_rng(0).normal(size=(len(weights), LOW_RANK + 2))
    basis, check = np.linalg.qr(images[:, :LOW_RANK])[0], images[:, LOW_RANK:]
    if np.abs(check - basis @ (basis.T @ check)).max() > 1e-13 * np.abs(check).max():
        return [weights]
    return [basis, basis.T @ weights]


def _gain(weights: list[Floats], x: Floats, damping: float) -> list[Floats]:
    """The factors of G. With B = L R, it is also L inv(I - R x L) R, whose inverse is small."""
    if len(weights) == 1:
        local = weights[0] * x
        local /= (local @ x)[:, None]
        system = local * -x[:, None]
        system.flat[:: len(x) + 1] += 1 + damping
        return [_divide(local, system)]
    flat = weights[1] * x
    tall = weights[0] / (weights[0] @ (flat @ x))[:, None]
    return [_divide(tall, (1 + damping) * np.eye(len(flat)) - flat * x @ tall), flat]


def _divide(matrix: Floats, by: Floats) -> Floats:
    """`matrix` times the inverse of `by`. Not SciPy's: its BLAS threads would fight NumPy's."""
    return np.linalg.solve(by.T, matrix.T).T


def infer_by_probes(
    space: Space,
    X: Floats,
    y: Floats,
    smoothers: list[Smoother],
    seed: int,
    progress: Progress = SILENT,
    count: int = PROBES,
) -> Inference:
    """Estimate the traces and variances from backfits of random outcomes.

    Each row is +1 or -1 in one probe and 0 in the rest. Rows that share a probe lie far apart,
    so local terms are almost exact, and with a probe for each row the result would be exact.
    """
    rows, terms = X.shape
    to_overall = np.linalg.pinv(X)
    overall = to_overall @ y
    departures, converged = converge(smoothers, y - X @ overall, np.zeros((terms, rows)), 1e-7)
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], rows)
    probe_of = np.argsort(space.tree.order) % count
    # The global fit's share is known, so only what the local fits add to it is estimated.
    variances, enp = np.tile(np.sum(to_overall**2, axis=1), (rows, 1)).T, np.ones(terms)
    for first in progress.each(range(0, min(count, rows), PROBES_AT_ONCE)):
        probes = (probe_of[:, None] == np.arange(first, first + PROBES_AT_ONCE)) * signs[:, None]
        left = (probes - X @ (to_overall @ probes)).astype(np.float32)
        start = np.zeros((terms, *probes.shape), np.float32)
        responses, settled = converge(smoothers, left, start, 2e-3)
        variances += np.einsum("jnp,jnp->jn", responses, responses)
        enp += np.einsum("jn,nj->j", np.einsum("jnp,np->jn", responses, probes), X)
        converged &= settled
    return Inference(overall + departures.T, variances.T, enp, converged)
