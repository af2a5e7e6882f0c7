"""Weighted sums and the refit of one term, compiled.

Values are one column, or a table with a column for each outcome. A refit is a single call, since
two threads that took turns with the GIL between its steps would be no quicker than one.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .jit import compiled
from .listing import Rows
from .tree import Tree


class Weights(NamedTuple):
    """The grouped weights of one bandwidth, kept for repeated use."""

    tree: Tree
    rows: Rows
    corners: Ints  # As in `Anchors`. Empty if each point has a row of its own.
    shares: Floats
    own: Floats  # The weight of each point in its own sum.

    @property
    def nbytes(self) -> int:
        return self.own.nbytes + sum(part.nbytes for part in self.rows)


@compiled
def room_for(tree: Tree) -> int:
    """The rows of working space that `put_sums` needs: a table, and the anchors' sums."""
    return 2 * len(tree.xy) + 3 * len(tree.links)


@compiled
def put_sums(weights: Weights, values: Floats, factors: Floats, room: Floats, out: Floats) -> None:
    """The sums around each point, of each value times its factor."""
    table, sums = room[: -len(out)], room[-len(out) :]
    fill_table(weights.tree, values, factors, table)
    if len(weights.corners):
        sum_rows(weights.rows, table, sums)
        interpolate(weights.corners, weights.shares, sums, out)
    else:
        sum_rows(weights.rows, table, out)


@compiled
def weighted_sums(weights: Weights, column: Floats, factors: Floats) -> Floats:
    """`put_sums` for one column, in room of its own."""
    sums = np.empty_like(column)
    put_sums(weights, column, factors, np.empty(room_for(weights.tree)), sums)
    return sums


@compiled
def squares_and_trace(weights: Weights, x: Floats) -> tuple[Floats, float]:
    """Of a local regression on `x`. The trace is infinite if `x` is zero all around some point."""
    squares, trace = weighted_sums(weights, x, x).astype(np.float32), 0.0
    for row in range(len(x)):
        trace += weights.own[row] * x[row] ** 2 / squares[row] if squares[row] > 0 else np.inf
    return squares, trace


@compiled
def misfit(weights: Weights, x: Floats, squares: Floats, target: Floats) -> float:
    """The sum of squares that a local regression on `x` leaves."""
    sums, total = weighted_sums(weights, target, x), 0.0
    for row in range(len(x)):
        total += (target[row] - x[row] * sums[row] / squares[row]) ** 2
    return total


@compiled
def refit(
    weights: Weights,
    x: Floats,
    squares: Floats,
    coefficient: Floats,
    residual: Floats,
    room: Floats,
    out: Floats,
) -> None:
    """Put the term's new coefficient in `out`, and bring `residual` up to date."""
    _add_scaled(residual, coefficient, x, 1)
    put_sums(weights, residual, x, room, out)
    left, new = _table(residual), _table(out)
    for row in range(len(x)):
        factor, inverse = left.dtype.type(x[row]), left.dtype.type(1) / squares[row]
        for at in range(left.shape[1]):
            new[row, at] = value = new[row, at] * inverse
            left[row, at] -= factor * value


@compiled
def put_residual(y: Floats, design: Floats, coefficients: Floats, out: Floats) -> None:
    """`design` and `coefficients` have an entry for each term."""
    flat, source = out.reshape(-1), y.reshape(-1)
    for at in range(len(flat)):
        flat[at] = source[at]
    for term in range(len(design)):
        _add_scaled(out, coefficients[term], design[term], -1)


@compiled
def note_change(before: Floats, after: Floats, scale: Floats, stride: int, out: Floats) -> float:
    """Put the scaled change of every `stride`-th row in `out`. Returns their new sum of squares."""
    size, noted = 0.0, out.reshape((len(scale), -1, *after.shape[2:]))
    for term in range(len(scale)):
        old, new, change = _table(before[term]), _table(after[term]), _table(noted[term])
        factor = out.dtype.type(scale[term])
        for row in range(len(change)):
            for at in range(change.shape[1]):
                value = new[row * stride, at]
                change[row, at] = (value - old[row * stride, at]) * factor
                size += (value * factor) ** 2
    return size


@compiled
def _table(values: Floats) -> Floats:
    """A column as a table. The compiler then knows its width, and drops the loops across it."""
    if values.ndim == 1:
        return np.expand_dims(values, 1)
    return values


@compiled
def _add_scaled(total: Floats, values: Floats, factors: Floats, sign: int) -> None:
    """Add the rows of `values`, each times its factor."""
    target, source = _table(total), _table(values)
    for row in range(len(target)):
        factor = target.dtype.type(sign * factors[row])
        for at in range(target.shape[1]):
            target[row, at] += source[row, at] * factor


@compiled
def fill_table(tree: Tree, values: Floats, factors: Floats, table: Floats) -> None:
    """Each value times its factor, in the tree's order; then the cells' moments, if they fit."""
    target, source = _table(table), _table(values)
    for place, row in enumerate(tree.order):
        factor = table.dtype.type(factors[row])
        for at in range(target.shape[1]):
            target[place, at] = source[row, at] * factor
    if len(table) == len(values):
        return
    if table.ndim == 1:
        _add_vector_moments(tree.xy, tree.links, tree.discs, table)
    else:
        _add_cell_moments(tree.xy, tree.links, tree.discs, table)


@compiled
def interpolate(corners: Ints, shares: Floats, sums: Floats, out: Floats) -> None:
    """Each row of `out` is a mixture of three rows of `sums`."""
    target, source = _table(out), _table(sums)
    for row in range(len(corners)):
        a, b, c = corners[row, 0], corners[row, 1], corners[row, 2]
        p, q, r = shares[row, 0], shares[row, 1], shares[row, 2]
        for at in range(target.shape[1]):
            target[row, at] = p * source[a, at] + q * source[b, at] + r * source[c, at]


@compiled
def _add_cell_moments(xy: Floats, links: Ints, discs: Floats, table: Floats) -> None:
    """Below the points' rows of `table`, put each cell's sum and its two first moments."""
    count, width = len(xy), table.shape[1]
    for cell in range(len(links) - 1, -1, -1):
        row = count + 3 * cell
        for at in range(width):
            table[row, at] = table[row + 1, at] = table[row + 2, at] = 0
        is_leaf = links[cell, 2] == cell + 1
        for part in range(links[cell, 1] - links[cell, 0] if is_leaf else 2):
            if is_leaf:
                source = links[cell, 0] + part
                east, north = xy[source, 0], xy[source, 1]
            else:
                child = links[cell + 1, 2] if part else cell + 1
                source, east, north = count + 3 * child, discs[child, 0], discs[child, 1]
                for at in range(width):
                    table[row + 1, at] += table[source + 1, at]
                for at in range(width):
                    table[row + 2, at] += table[source + 2, at]
            # In the table's own precision, and a loop for each row: that lets them be vectorised.
            eastward = table.dtype.type(east - discs[cell, 0])
            northward = table.dtype.type(north - discs[cell, 1])
            for at in range(width):
                table[row, at] += table[source, at]
            for at in range(width):
                table[row + 1, at] += eastward * table[source, at]
            for at in range(width):
                table[row + 2, at] += northward * table[source, at]


@compiled
def _add_vector_moments(xy: Floats, links: Ints, discs: Floats, table: Floats) -> None:
    """`_add_cell_moments` for one column, whose sums can stay in registers."""
    count = len(xy)
    for cell in range(len(links) - 1, -1, -1):
        total = eastward = northward = 0.0
        easting, northing = discs[cell, 0], discs[cell, 1]
        if links[cell, 2] == cell + 1:
            for point in range(links[cell, 0], links[cell, 1]):
                total += table[point]
                eastward += (xy[point, 0] - easting) * table[point]
                northward += (xy[point, 1] - northing) * table[point]
        else:
            for child in (cell + 1, links[cell + 1, 2]):
                row = count + 3 * child
                total += table[row]
                eastward += table[row + 1] + (discs[child, 0] - easting) * table[row]
                northward += table[row + 2] + (discs[child, 1] - northing) * table[row]
        row = count + 3 * cell
        table[row], table[row + 1], table[row + 2] = total, eastward, northward


@compiled
def sum_rows(rows: Rows, table: Floats, sums: Floats) -> None:
    """Put the weighted sums of a filled table at the places of `rows`."""
    if table.ndim == 1:
        _sum_vector(rows.places, rows.ends, rows.columns, rows.weights, table, sums)
    else:
        _sum_table(rows.places, rows.ends, rows.columns, rows.weights, table, sums)


@compiled
def _sum_vector(
    rows: Ints, ends: Ints, columns: Ints, weights: Floats, values: Floats, sums: Floats
) -> None:
    start = np.uint64(0)
    for place in range(len(rows)):
        total, stop = 0.0, np.uint64(ends[place])
        for entry in range(start, stop):
            total += weights[entry] * values[columns[entry]]
        sums[rows[place]] = total
        start = stop


@compiled
def _sum_table(
    rows: Ints, ends: Ints, columns: Ints, weights: Floats, table: Floats, sums: Floats
) -> None:
    entry, width = 0, table.shape[1]
    for place in range(len(rows)):
        row = rows[place]
        for at in range(width):
            sums[row, at] = 0
        # Four at a time, which saves three of every four writes.
        while entry + 4 <= ends[place]:
            a, b, c, d = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
            p, q, r, s = weights[entry], weights[entry + 1], weights[entry + 2], weights[entry + 3]
            for at in range(width):
                sums[row, at] += (
                    p * table[a, at] + q * table[b, at] + r * table[c, at] + s * table[d, at]
                )
            entry += 4
        while entry < ends[place]:
            a, p = columns[entry], weights[entry]
            for at in range(width):
                sums[row, at] += p * table[a, at]
            entry += 1
