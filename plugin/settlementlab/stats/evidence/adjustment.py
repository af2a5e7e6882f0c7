"""Which predictors to allow for when another is tested."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats

ENTRY_LEVEL = 0.01


def span(columns: Floats) -> Floats:
    """An orthonormal basis of columns that may be redundant."""
    columns = columns.astype(float)
    values, vectors = np.linalg.eigh(columns.T @ columns)
    kept = values > 1e-10 * values.max(initial=0)
    return np.asarray(columns @ (vectors[:, kept] / np.sqrt(values[kept])))


def choose_blocks(fixed: Floats, blocks: Sequence[Floats], y: Floats) -> list[int]:
    """Stepwise selection among blocks of columns, beside the `fixed` ones.

    Allowing for every predictor would let two near-copies hide each other, and would spend the few
    independent pieces of a smooth map on junk.
    """
    rows, chosen = len(y), list[int]()
    ends = np.cumsum([block.shape[1] for block in blocks])
    slices = [slice(end - block.shape[1], end) for block, end in zip(blocks, ends, strict=True)]
    left = np.column_stack([*blocks, y]).astype(float)
    sizes, added, used = np.sum(left**2, axis=0), span(fixed), 0

    def merit(gain: float, squares: float, width: int) -> float:
        """Above 0 where a block that takes `gain` out of `squares` earns its place."""
        ratio = -(rows - used - width) * np.log(max(1 - gain / squares, 1e-12))
        return round(float(ratio - chdtri(max(width, 1), ENTRY_LEVEL)), 4)

    while True:
        left -= added @ (added.T @ left)
        left[:, np.sum(left**2, axis=0) < 1e-9 * sizes] = 0
        used += added.shape[1]
        residual, best = left[:, -1], 0.0
        for index, columns in enumerate(slices):
            if index in chosen or used + blocks[index].shape[1] > rows / 3 or not residual.any():
                continue
            basis = span(left[:, columns])
            value = merit(np.sum((residual @ basis) ** 2), residual @ residual, basis.shape[1])
            if value > best:
                best, entering, added = value, index, basis
        if not best:
            break
        chosen.append(entering)

    # A block that came in early may only have stood in for later ones.
    design = np.column_stack([fixed, *(blocks[index] for index in chosen), y]).astype(float)
    owners = np.repeat([-1, *chosen], [fixed.shape[1], *(blocks[i].shape[1] for i in chosen)])
    gram = design.T @ design

    def squares(kept: Sequence[int]) -> float:
        at = np.flatnonzero(np.isin(owners, [-1, *kept]))
        inner = gram[np.ix_(at, at)] + 1e-9 * np.diag(np.diag(gram)[at] + 1e-12)
        return float(gram[-1, -1] - gram[at, -1] @ np.linalg.solve(inner, gram[at, -1]))

    for index in list(chosen):
        others = [other for other in chosen if other != index]
        without = squares(others)
        if merit(without - squares(chosen), without, blocks[index].shape[1]) <= 0:
            chosen = others
    return chosen
