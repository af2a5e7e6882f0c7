"""The compiled loops. They release the GIL, and `in_threads` spreads them over blocks."""

import math

import numpy as np
from numba import njit

from ..arrays import Floats, Ints

BISQUARE, GAUSSIAN, EXPONENTIAL = range(3)
# A term is unfittable where the earlier terms leave less than this share of its sum of squares.
SINGULAR = 1e-10

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


@compiled
def _weight(kernel: int, square: float, inverse: float) -> float:
    """The weight at a squared distance. `inverse` is 1 / bandwidth squared."""
    scaled = square * inverse
    if kernel == BISQUARE:
        return (1 - scaled) * (1 - scaled) if scaled < 1 else 0.0
    return math.exp(-0.5 * scaled if kernel == GAUSSIAN else -math.sqrt(scaled))


@compiled
def _decay(kernel: int, distance: float, inverse: float) -> float:
    """How fast the logarithm of the weight falls with distance."""
    if kernel == BISQUARE:
        return 4 * distance * inverse / (1 - distance * distance * inverse)
    return distance * inverse if kernel == GAUSSIAN else math.sqrt(inverse)


@compiled
def list_weights(
    places: Floats,
    reaches: Floats,
    kernel: int,
    coarseness: float,
    xy: Floats,
    links: Ints,
    discs: Floats,
    ends: Ints,
    columns: Ints,
    weights: Floats,
) -> int:
    """Fill sparse rows of weights while there is room, and return the count of places done.

    The weight is the product of the kernel at a place's two `reaches`, the shorter first.
    A cell that is small beside the bandwidth stands for its points, with a weight and a slope.
    """
    used, count = 0, len(xy)
    for place in range(len(places)):
        if used + count > len(weights):
            return place
        easting, northing, reach = places[place, 0], places[place, 1], reaches[place, 0]
        first, second = 1 / (reach * reach), 1 / (reaches[place, 1] * reaches[place, 1])
        limit = reach
        if kernel != BISQUARE:
            limit = math.inf if coarseness == 0 else reach * (6 if kernel == GAUSSIAN else 14)
        cell = 0
        while cell < len(links):
            start, stop, after = links[cell, 0], links[cell, 1], links[cell, 2]
            east, north, radius = (
                easting - discs[cell, 0],
                northing - discs[cell, 1],
                discs[cell, 2],
            )
            square = east * east + north * north
            if square > (limit + radius) * (limit + radius):
                cell = after
                continue
            distance, scale = math.sqrt(square), reach
            if kernel == GAUSSIAN:
                scale = 2 * reach if reach > distance else 2 * distance
            elif kernel == EXPONENTIAL:
                scale = 0.7 * reach + 1.5 * distance
            if radius < coarseness * scale and stop - start > 3:
                weight = _weight(kernel, square, first) * _weight(kernel, square, second)
                if weight > 0:
                    decay = _decay(kernel, distance, first) + _decay(kernel, distance, second)
                    if decay * radius > 1:  # No point of the cell may get a negative weight.
                        decay = 1 / radius
                    slope = weight * decay / distance if distance > 0 else 0.0
                    for part in range(3):
                        columns[used + part] = count + 3 * cell + part
                    weights[used] = weight
                    weights[used + 1] = slope * east
                    weights[used + 2] = slope * north
                    used += 3
            elif after == cell + 1 or (coarseness == 0 and distance + radius < limit):
                for point in range(start, stop):
                    east, north = easting - xy[point, 0], northing - xy[point, 1]
                    square = east * east + north * north
                    weight = _weight(kernel, square, first)
                    if second > 0:
                        weight *= _weight(kernel, square, second)
                    columns[used], weights[used] = point, weight
                    used += weight > 0
            else:
                after = cell + 1
            cell = after
        ends[place] = used
    return len(places)


@compiled
def enclosing_discs(xy: Floats, links: Ints) -> Floats:
    """For each cell, the mean of its points and the distance from there to the farthest."""
    discs = np.zeros((len(links), 3))
    for cell in range(len(links)):
        points = range(links[cell, 0], links[cell, 1])
        easting = northing = square = 0.0
        for point in points:
            easting += xy[point, 0]
            northing += xy[point, 1]
        easting, northing = easting / len(points), northing / len(points)
        for point in points:
            square = max(square, (xy[point, 0] - easting) ** 2 + (xy[point, 1] - northing) ** 2)
        discs[cell, 0], discs[cell, 1], discs[cell, 2] = easting, northing, math.sqrt(square)
    return discs


@compiled
def gather(order: Ints, values: Floats, factors: Floats, table: Floats) -> None:
    """Put the rows of `values`, each times its factor, at the top of `table` in this order."""
    for place, row in enumerate(order):
        for at in range(values.shape[1]):
            table[place, at] = values[row, at] * factors[row]


@compiled
def interpolate(corners: Ints, shares: Floats, sums: Floats, factors: Floats, out: Floats) -> None:
    """Each row of `out` is a mixture of three rows of `sums`, times its factor."""
    for row in range(len(out)):
        a, b, c = corners[row, 0], corners[row, 1], corners[row, 2]
        factor = factors[row]
        p, q, r = shares[row, 0] * factor, shares[row, 1] * factor, shares[row, 2] * factor
        for at in range(out.shape[1]):
            out[row, at] = p * sums[a, at] + q * sums[b, at] + r * sums[c, at]


@compiled
def add_scaled(total: Floats, values: Floats, factors: Floats) -> None:
    """Add the rows of `values`, each times its factor."""
    for row in range(len(total)):
        for at in range(total.shape[1]):
            total[row, at] += values[row, at] * factors[row]


@compiled
def add_cell_moments(xy: Floats, links: Ints, discs: Floats, table: Floats) -> None:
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
def add_vector_moments(xy: Floats, links: Ints, discs: Floats, table: Floats) -> None:
    """`add_cell_moments` for one column, whose sums can stay in registers."""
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
def sum_vector(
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
def sum_table(
    rows: Ints, ends: Ints, columns: Ints, weights: Floats, table: Floats, sums: Floats
) -> None:
    entry, width = 0, table.shape[1]
    for place in range(len(rows)):
        row = rows[place]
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


@compiled
def solve_places(moments: Floats, X: Floats, coefficients: Floats, leverage: Floats) -> None:
    """Solve each place's normal equations by Cholesky's method.

    A row of `moments` is the lower triangle of X'WX, then X'Wy. Where a term cannot be fitted,
    the coefficients are left alone and the leverage is minus one, less that term's number.
    """
    terms = X.shape[1]
    # Two more rows carry X'Wy and the place's own predictors through the forward substitution.
    factor, inverse = np.empty((terms + 2, terms)), np.empty(terms)
    for place in range(len(moments)):
        failed = -1
        for j in range(terms):
            for i in range(j, terms + 2):
                value = X[place, j] if i > terms else moments[place, i * (i + 1) // 2 + j]
                whole = value
                for earlier in range(j):
                    value -= factor[i, earlier] * factor[j, earlier]
                if i == j:
                    if not value > SINGULAR * whole:
                        failed = j
                        break
                    inverse[j] = 1 / math.sqrt(value)
                factor[i, j] = value * inverse[j]
            if failed >= 0:
                break
        if failed >= 0:
            leverage[place] = -1 - failed
            continue
        own = 0.0
        for j in range(terms - 1, -1, -1):
            value = factor[terms, j]
            for later in range(j + 1, terms):
                value -= factor[later, j] * coefficients[place, later]
            coefficients[place, j] = value * inverse[j]
            own += factor[terms + 1, j] * factor[terms + 1, j]
        leverage[place] = own
