"""MGWR at given bandwidths, solved for the point that backfitting converges to, without iterating.

There b = B (e + x b) for each term, where B is its local regression and e the residual. With
M = I - x B, that is b = B inv(M) e, and e = inv(I + sum of x B inv(M)) y. The two narrowest terms
need no inverse: the system is multiplied by the first one's M, and solved for u, where e = M u with
the second one's M. A term's gain G then gives b = G u.

A matrix is kept as a list of factors: itself, or a tall and a flat one where its rank is low.
Matrices are overwritten once they have served, since fresh memory is slow to come by.
"""

from functools import reduce

import numpy as np
from scipy import sparse
from scipy.linalg import lu_factor, lu_solve

from ..arrays import Floats
from ..kernels import distances, kernel_weights
from ..parallel import blocks_of, by_rows, fill_rows, in_threads
from ..progress import SILENT, Progress
from .problem import Inference
from .weights import Space

Factors = list[Floats]

# A smoother reproduces a constant coefficient, so M is singular with no damping at all.
# At this size, its bias and the rounding that it magnifies are alike.
LEAST_DAMPING = 1e-8
LOW_RANK = 12
SPARSE = 0.12  # Of a matrix's entries, below which sparse products are the quicker.
SMALL_DIVISOR = 0.1  # Of a predictor's root mean square.


def infer_exactly(
    space: Space,
    X: Floats,
    y: Floats,
    bandwidths: Floats,
    damping: float,
    progress: Progress = SILENT,
) -> Inference:
    square, to_overall = (len(y), len(y)), np.linalg.pinv(X)
    first, second, *wider = np.argsort(bandwidths, kind="stable").tolist()
    gains = _local_regressions(space, X, bandwidths, max(damping, LEAST_DAMPING))
    local, x = _whole(gains.pop(first)), X[:, [first]]
    to_residual = _identity_less(X[:, second], _whole(gains[second]))
    for term in progress.part(0, 0.6).each(wider):
        gains[term] = _gain(gains[term], X[:, term], to_residual)

    lean, of_overall = _lean(local), local @ X

    def of_left(p: slice) -> Floats:
        """The first term's fit to the residual of the global fit."""
        return np.asarray(local[p] - of_overall[p] @ to_overall)

    others = _contributions(X, gains, np.empty(square))
    system = fill_rows(
        to_residual, lambda p: to_residual[p] + others[p] - x[p] * (lean[p] @ others)
    )
    right = fill_rows(others, lambda p: -X[p] @ to_overall - x[p] * of_left(p))
    right.flat[:: len(y) + 1] += 1
    to_partial = _solve(system, right, out=right)
    for factors in progress.part(0.6, 1).each(gains.values()):
        _multiply(factors[-1], to_partial)
    others = _contributions(X, gains, system)
    gains[first] = [fill_rows(to_partial, lambda p: of_left(p) - lean[p] @ others)]

    summaries = in_threads(lambda j: _summary(gains[j], to_overall[j], y), range(X.shape[1]))
    coefficients, variances, own = np.transpose(summaries, (1, 2, 0))
    return Inference(coefficients.copy(), variances.copy(), np.einsum("nj,nj->j", X, own))


def _summary(gain: Factors, to_overall: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """A term's coefficients, their variances, and what each row's own outcome adds to its own."""
    if len(gain) == 1:
        whole = np.add(gain[0], to_overall, out=gain[0])
        return whole @ y, np.einsum("ij,ij->i", whole, whole), np.diagonal(whole)
    tall, flat = np.column_stack([gain[0], np.ones(len(y))]), np.vstack([gain[1], to_overall])
    variances = np.sum((tall @ np.transpose(np.linalg.qr(flat.T, mode="r"))) ** 2, axis=1)
    return tall @ (flat @ y), variances, np.einsum("nr,rn->n", tall, flat)


def _local_regressions(
    space: Space, X: Floats, bandwidths: Floats, damping: float
) -> dict[int, Factors]:
    """Each term's B."""
    between = by_rows(lambda p: distances(space.xy[p], space.xy), (len(X), len(X)))
    regressions = {}
    for bandwidth in np.unique(bandwidths):
        weights = _factorised(_kernel_matrix(space, between, bandwidth))
        for term in np.flatnonzero(bandwidths == bandwidth).tolist():
            regressions[term] = _local_regression(weights, X[:, term], damping)
    return regressions


def _kernel_matrix(space: Space, between: Floats, bandwidth: float) -> Floats:
    reach = space.reach(bandwidth)[:, None]
    return by_rows(lambda p: kernel_weights(between[p], reach[p], space.kernel), between.shape)


def _factorised(weights: Floats) -> Factors:
    """A tall and a flat factor, if their product is `weights` to rounding; else `weights` itself.

    A bisquare kernel that reaches every point is a polynomial of the coordinates, of rank 9.
    """
    images = weights @ np.random.default_rng(0).normal(size=(len(weights), LOW_RANK + 2))
    basis, check = np.linalg.qr(images[:, :LOW_RANK])[0], images[:, LOW_RANK:]
    if np.abs(check - basis @ (basis.T @ check)).max() > 1e-13 * np.abs(check).max():
        return [weights]
    return [basis, basis.T @ weights]


def _local_regression(weights: Factors, x: Floats, damping: float) -> Factors:
    if len(weights) == 2:
        tall, flat = weights[0], weights[1] * x
        return [tall / ((1 + damping) * tall @ (flat @ x))[:, None], flat]

    def rows(part: slice) -> Floats:
        local = weights[0][part] * x
        local /= (1 + damping) * (local @ x)[:, None]
        return local

    return [by_rows(rows, weights[0].shape)]


def _gain(local: Factors, x: Floats, to_residual: Floats) -> Factors:
    """B inv(M) `to_residual`. With B = L R, B inv(M) is L inv(I - R x L) R: a small inverse."""
    if len(local) == 2:
        tall, flat = local
        return [tall, np.linalg.solve(np.eye(len(flat)) - flat * x @ tall, flat @ to_residual)]
    partial = _solve(_identity_less(x, local[0]), to_residual, out=np.empty(to_residual.shape))
    # x B `partial` is that less `to_residual`, so only the rows with a small x need a product.
    small = np.abs(x) < SMALL_DIVISOR * np.sqrt(np.mean(x**2))
    divisor, of_small = np.where(small, 1, x)[:, None], _multiply(local[0][small], partial)
    gain = fill_rows(local[0], lambda p: (partial[p] - to_residual[p]) / divisor[p])
    gain[small] = of_small
    return [gain]


def _contributions(X: Floats, gains: dict[int, Factors], out: Floats) -> Floats:
    """The sum over the terms of x times the product of its factors."""
    thin = {term: factors for term, factors in gains.items() if len(factors) == 2}
    tall = np.hstack([X[:, :0], *(X[:, [term]] * factors[0] for term, factors in thin.items())])
    flat = np.vstack([X.T[:0], *(factors[1] for factors in thin.values())])

    def total(part: slice) -> Floats:
        whole = (X[part, term, None] * gains[term][0][part] for term in gains.keys() - thin.keys())
        return np.asarray(sum(whole, tall[part] @ flat))

    return fill_rows(out, total)


def _whole(factors: Factors) -> Floats:
    return reduce(np.matmul, factors)


def _identity_less(x: Floats, local: Floats) -> Floats:
    """M."""
    matrix = by_rows(lambda p: local[p] * -x[p, None], local.shape)
    matrix.flat[:: len(x) + 1] += 1
    return matrix


def _lean(matrix: Floats) -> Floats | sparse.csr_array:
    sample = matrix[::8]
    return sparse.csr_array(matrix) if np.count_nonzero(sample) < SPARSE * sample.size else matrix


def _multiply(left: Floats, square: Floats) -> Floats:
    """In place."""
    lean = _lean(left)
    return fill_rows(left, lambda part: lean[part] @ square)


def _solve(system: Floats, right: Floats, out: Floats) -> Floats:
    """This spoils `system`."""
    lu, pivots = lu_factor(system.T, overwrite_a=True, check_finite=False)

    def solve(part: slice) -> None:
        # SciPy shifts the pivots in place for the call, so each thread needs its own.
        out[:, part] = lu_solve((lu, pivots.copy()), right[:, part], trans=1, check_finite=False)

    in_threads(solve, blocks_of(right.shape[1]))
    return out
