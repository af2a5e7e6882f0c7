"""MGWR at given bandwidths, with the traces and variances of its hat matrices."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lu_factor, lu_solve

from ..arrays import Floats
from ..kernels import distances, kernel_weights
from ..parallel import by_rows, in_threads, thread_count
from ..progress import SILENT, Progress
from .backfit import MEMORY_OF_SWEEPS, Smoother, converge, sweep_once
from .weights import Space

PROBES = 384
# The relative error that 95% of standard errors stay under, even for a global term.
PROBE_ERROR = 1.96 / (2 * PROBES) ** 0.5
PROBE_BYTES = 2e9
PROBE_TOLERANCE = 2e-3
# A smoother reproduces a constant coefficient, so I - S is singular with no damping at all.
# At this size, its bias and the rounding that it magnifies are alike.
LEAST_DAMPING = 1e-8
LOW_RANK = 16
SPARSE = 0.12  # Of a matrix's entries, below which sparse products are the quicker.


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
    So b = G e with G = B inv(I - x B), and e = inv(I + sum of x G) y. Multiplying that through by
    the narrowest term's I - x B saves its inverse.
    """
    rows, square = len(y), (len(y), len(y))
    between = by_rows(lambda p: distances(space.xy[p], space.xy), square)
    damping, narrowest = max(damping, LEAST_DAMPING), int(np.argmin(bandwidths))
    gains: dict[int, list[Floats]] = {}
    for bandwidth in progress.part(0, 0.6).each(np.unique(bandwidths)):
        weights = _kernel_matrix(space, between, bandwidth)
        factors = _factorised(weights)
        for term in np.flatnonzero(bandwidths == bandwidth).tolist():
            if term == narrowest:
                local = _local_regression(weights, X[:, term], damping)
            else:
                gains[term] = _gain(factors, X[:, term], damping)
    del between, weights
    to_overall, x, others = np.linalg.pinv(X), X[:, [narrowest]], _contributions(X, gains)
    # The narrowest term's fit to the residual of the global fit.
    of_left = by_rows(lambda p: local[p] - (local[p] @ X) @ to_overall, square)
    system = by_rows(lambda p: others[p] - x[p] * (local[p] @ others), square)
    right = by_rows(lambda p: -X[p] @ to_overall - x[p] * of_left[p], square)
    for matrix in (system, right):
        matrix.flat[:: rows + 1] += 1
    to_residual = _divide(right.T, system.T).T
    for factors in progress.part(0.6, 1).each(gains.values()):
        factors[-1] = _product(factors[-1], to_residual)
    others = _contributions(X, gains)
    gains[narrowest] = [by_rows(lambda p: of_left[p] - local[p] @ others, square)]

    coefficients, variances, enp = np.empty(X.shape), np.empty(X.shape), np.empty(X.shape[1])
    for term, factors in gains.items():
        if len(factors) == 1:
            whole = factors[0] + to_overall[term]
            coefficients[:, term], own = whole @ y, np.diagonal(whole)
            variances[:, term] = np.einsum("ij,ij->i", whole, whole)
        else:
            tall = np.column_stack([factors[0], np.ones(rows)])
            flat = np.vstack([factors[1], to_overall[term]])
            coefficients[:, term], own = tall @ (flat @ y), np.einsum("nr,rn->n", tall, flat)
            variances[:, term] = np.sum(
                (tall @ np.transpose(np.linalg.qr(flat.T, mode="r"))) ** 2, axis=1
            )
        enp[term] = X[:, term] @ own
    return Inference(coefficients, variances, enp)


def _product(left: Floats, right: Floats) -> Floats:
    return by_rows(lambda part: left[part] @ right, (left.shape[0], right.shape[1]))


def _kernel_matrix(space: Space, between: Floats, bandwidth: float) -> Floats:
    reach = space.reach(bandwidth)[:, None]
    return by_rows(lambda p: kernel_weights(between[p], reach[p], space.kernel), between.shape)


def _local_regression(weights: Floats, x: Floats, damping: float) -> Floats | sparse.csr_array:
    """B, damped."""
    local = weights * x
    local /= (1 + damping) * (local @ x)[:, None]
    return sparse.csr_array(local) if np.count_nonzero(local) < SPARSE * local.size else local


def _contributions(X: Floats, gains: dict[int, list[Floats]]) -> Floats:
    """The sum over the terms of x times the product of its factors."""
    thin = {term: factors for term, factors in gains.items() if len(factors) == 2}
    tall = np.hstack([X[:, :0], *(X[:, [term]] * factors[0] for term, factors in thin.items())])
    flat = np.vstack([X.T[:0], *(factors[1] for factors in thin.values())])

    def total(part: slice) -> Floats:
        whole = (X[part, term, None] * gains[term][0][part] for term in gains.keys() - thin.keys())
        return np.asarray(sum(whole, tall[part] @ flat))

    return by_rows(total, (len(X), len(X)))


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
    """`matrix` times the inverse of `by`."""
    lu, pivots = lu_factor(by.T, check_finite=False)
    # SciPy shifts the pivots in place for the call, so each thread needs its own.
    return by_rows(
        lambda part: lu_solve((lu, pivots.copy()), matrix[part].T, check_finite=False).T,
        matrix.shape,
    )


def infer_by_probes(
    space: Space,
    X: Floats,
    y: Floats,
    smoothers: list[Smoother],
    rough: list[Smoother],
    seed: int,
    progress: Progress = SILENT,
    count: int = PROBES,
    tolerance: float = PROBE_TOLERANCE,
) -> Inference:
    """Estimate the traces and variances from backfits of random outcomes.

    Each row is +1 or -1 in one probe and 0 in the rest. Rows that share a probe lie far apart,
    so local terms are almost exact, and with a probe for each row the result would be exact.
    Probes settle under the `rough` smoothers, and a last sweep makes up for the difference.
    """
    rows, terms = X.shape
    to_overall = np.linalg.pinv(X)
    overall = to_overall @ y
    departures, converged = converge(
        smoothers, y - X @ overall, np.zeros((terms, rows)), tolerance**2 / 40
    )
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], rows)
    probe_of = np.argsort(space.tree.order) % count
    width, hands = _batching(rows * terms, count)

    def probe(first: int) -> tuple[Floats, Floats, bool]:
        probes = (probe_of[:, None] == np.arange(first, first + width)) * signs[:, None]
        left = (probes - X @ (to_overall @ probes)).astype(np.float32)
        start = np.zeros((terms, *probes.shape), np.float32)
        responses, settled = converge(rough, left, start, tolerance)
        if rough is not smoothers:
            sweep_once(smoothers, left, responses, responses)
        traces = np.einsum("jn,nj->j", np.einsum("jnp,np->jn", responses, probes), X)
        return np.einsum("jnp,jnp->jn", responses, responses), traces, settled

    firsts = range(0, min(count, rows), width)
    rounds = [firsts[at : at + hands] for at in range(0, len(firsts), hands)]
    batches = (batch for together in progress.each(rounds) for batch in in_threads(probe, together))
    # The global fit's share is known, so only what the local fits add to it is estimated.
    variances, enp = np.tile(np.sum(to_overall**2, axis=1), (rows, 1)).T, np.ones(terms)
    for squares, traces, settled in batches:
        variances += squares
        enp += traces
        converged &= settled
    return Inference(overall + departures.T, variances.T, enp, converged)


def _batching(coefficients: int, count: int) -> tuple[int, int]:
    """How many probes to backfit together, and how many such batches memory allows at once."""
    affordable = PROBE_BYTES / (coefficients * 4 * (MEMORY_OF_SWEEPS + 6))
    width = next((width for width in (32, 16) if width <= min(affordable, count) / 2), 8)
    return width, thread_count() if width * thread_count() <= affordable else 1
