"""MGWR at given bandwidths, solved for the point that backfitting converges to, without iterating.

There b = B (e + x b) for each term, where B is its local regression and e the residual. With
M = I - x B, that is b = B inv(M) e, and e = inv(I + sum of x B inv(M)) y. The two narrowest terms
need no inverse: the system is multiplied by the first one's M, and solved for u, where e = M u with
the second one's M. A term's gain G then gives b = G u.

A matrix is kept as a list of factors: itself, or a tall and a flat one where its rank is low.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lu_factor, lu_solve

from ..arrays import Floats
from ..kernels import distances, kernel_weights
from ..parallel import blocks_of, by_rows, in_threads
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

    # The first term's fit to the residual of the global fit.
    of_left = by_rows(lambda p: local[p] - (local[p] @ X) @ to_overall, square)
    lean, others = _lean(local), _contributions(X, gains)
    system = by_rows(lambda p: to_residual[p] + others[p] - x[p] * (lean[p] @ others), square)
    right = by_rows(lambda p: -X[p] @ to_overall - x[p] * of_left[p], square)
    right.flat[:: len(y) + 1] += 1
    to_partial = _solve(system, right)
    for factors in progress.part(0.6, 1).each(gains.values()):
        factors[-1] = _product(_lean(factors[-1]), to_partial)
    others = _contributions(X, gains)
    gains[first] = [by_rows(lambda p: of_left[p] - lean[p] @ others, square)]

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
    partial = _solve(_identity_less(x, local[0]), to_residual)
    # x B `partial` is that less `to_residual`, so only the rows with a small x need a product.
    small = np.abs(x) < SMALL_DIVISOR * np.sqrt(np.mean(x**2))
    divisor = np.where(small, 1, x)[:, None]
    gain = by_rows(lambda p: (partial[p] - to_residual[p]) / divisor[p], partial.shape)
    gain[small] = _product(local[0][small], partial)
    return [gain]


def _contributions(X: Floats, gains: dict[int, Factors]) -> Floats:
    """The sum over the terms of x times the product of its factors."""
    thin = {term: factors for term, factors in gains.items() if len(factors) == 2}
    tall = np.hstack([X[:, :0], *(X[:, [term]] * factors[0] for term, factors in thin.items())])
    flat = np.vstack([X.T[:0], *(factors[1] for factors in thin.values())])

    def total(part: slice) -> Floats:
        whole = (X[part, term, None] * gains[term][0][part] for term in gains.keys() - thin.keys())
        return np.asarray(sum(whole, tall[part] @ flat))

    return by_rows(total, (len(X), len(X)))


def _whole(factors: Factors) -> Floats:
    return factors[0] if len(factors) == 1 else _product(*factors)


def _identity_less(x: Floats, local: Floats) -> Floats:
    """M."""
    matrix = by_rows(lambda p: local[p] * -x[p, None], local.shape)
    matrix.flat[:: len(x) + 1] += 1
    return matrix


def _lean(matrix: Floats) -> Floats | sparse.csr_array:
    return sparse.csr_array(matrix) if np.mean(matrix[::8] != 0) < SPARSE else matrix


def _product(left: Floats | sparse.csr_array, right: Floats) -> Floats:
    return by_rows(lambda part: left[part] @ right, (left.shape[0], right.shape[1]))


def _solve(system: Floats, right: Floats) -> Floats:
    """This spoils `system`."""
    lu, pivots = lu_factor(system.T, overwrite_a=True, check_finite=False)
    solution = np.empty(right.shape)

    def solve(part: slice) -> None:
        # SciPy shifts the pivots in place for the call, so each thread needs its own.
        own = lu, pivots.copy()
        solution[:, part] = lu_solve(own, right[:, part], trans=1, check_finite=False)

    in_threads(solve, blocks_of(right.shape[1]))
    return solution
