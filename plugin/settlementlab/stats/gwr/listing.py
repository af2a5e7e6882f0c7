"""The weights around each place, as sparse rows."""

import math
from typing import NamedTuple, get_args

import numpy as np

from ..arrays import Floats, Ints
from ..kernels import Kernel
from .jit import compiled
from .tree import Tree

BISQUARE, GAUSSIAN, EXPONENTIAL = range(3)
ROOM_IN_BLOCK = 1 << 19


class Rows(NamedTuple):
    """Columns past the points are the moments of the tree's cells."""

    places: Ints
    ends: Ints
    columns: Ints
    weights: Floats


def list_rows(
    tree: Tree, part: Ints, places: Floats, reaches: Floats, kernel: Kernel, coarseness: float
) -> list[Rows]:
    """For the `part` of the places, in blocks that fit a buffer."""
    room, code, blocks = ROOM_IN_BLOCK + len(tree.xy) + 3, get_args(Kernel).index(kernel), []
    columns, weights = np.empty(room, np.uint32), np.empty(room)
    while len(part):
        buffer = Rows(part, np.empty(len(part), np.int64), columns, weights)
        done = _fill(buffer, tree, places, reaches, code, coarseness)
        used = slice(buffer.ends[done - 1])
        kept = weights[used].astype(np.float32 if coarseness else float)
        blocks.append(Rows(part[:done], buffer.ends[:done], columns[used].copy(), kept))
        part = part[done:]
    return blocks


def joined(blocks: list[Rows]) -> Rows:
    if len(blocks) == 1:
        return blocks[0]
    starts = np.cumsum([0, *(len(block.weights) for block in blocks[:-1])])
    moved = [b._replace(ends=b.ends + start) for b, start in zip(blocks, starts, strict=True)]
    return Rows(*map(np.concatenate, zip(*moved, strict=True)))


@compiled
def _weight(kernel: int, square: float, inverse: float) -> float:
    """The weight at a squared distance. `inverse` is 1 / bandwidth squared."""
    scaled = square * inverse
    if kernel == BISQUARE:
        return max(1 - scaled, 0.0) ** 2
    return math.exp(-0.5 * scaled if kernel == GAUSSIAN else -math.sqrt(scaled))


@compiled
def _decay(kernel: int, distance: float, inverse: float) -> float:
    """How fast the logarithm of the weight falls with distance."""
    if kernel == BISQUARE:
        return 4 * distance * inverse / (1 - distance * distance * inverse)
    return distance * inverse if kernel == GAUSSIAN else math.sqrt(inverse)


@compiled
def _fill(
    rows: Rows, tree: Tree, places: Floats, reaches: Floats, kernel: int, coarseness: float
) -> int:
    """Fill the rows while there is room, and return the count of those done.

    The weight is the product of the kernel at a place's two `reaches`, the shorter first.
    A cell that is small beside the bandwidth stands for its points, with a weight and a slope.
    An entry is written first and counted only if it has weight, since a branch would cost more.
    """
    xy, links, discs, columns, weights = tree.xy, tree.links, tree.discs, rows.columns, rows.weights
    # Unsigned indices are not checked for counting from the end.
    used, one, count = np.uint64(0), np.uint64(1), len(xy)
    for row, place in enumerate(rows.places):
        if used + count + 3 > len(weights):
            return row
        easting, northing, reach = places[place, 0], places[place, 1], reaches[place, 0]
        first, second = 1 / (reach * reach), 1 / (reaches[place, 1] * reaches[place, 1])
        limit = reach
        if kernel != BISQUARE:
            limit = math.inf if coarseness == 0 else reach * (6 if kernel == GAUSSIAN else 14)
        cell = np.uint64(0)
        while cell < np.uint64(len(links)):
            start, stop, after = links[cell, 0], links[cell, 1], np.uint64(links[cell, 2])
            east, north = easting - discs[cell, 0], northing - discs[cell, 1]
            square, radius = east * east + north * north, discs[cell, 2]
            if square > (limit + radius) * (limit + radius):
                cell = after
                continue
            distance, scale = math.sqrt(square), reach
            if kernel == GAUSSIAN:
                scale = 2 * reach if reach > distance else 2 * distance
            elif kernel == EXPONENTIAL:
                scale = 0.7 * reach + 1.5 * distance
            if radius < coarseness * scale and stop - start > 3:
                weight, decay = _weight(kernel, square, first), _decay(kernel, distance, first)
                if second > 0:
                    weight *= _weight(kernel, square, second)
                    decay += _decay(kernel, distance, second)
                # No point of the cell may get a negative weight.
                slope = weight * min(decay, 1 / radius) / distance if distance > 0 else 0.0
                for part, entry in enumerate((weight, slope * east, slope * north)):
                    columns[used + np.uint64(part)] = count + 3 * np.int64(cell) + part
                    weights[used + np.uint64(part)] = entry
                used += np.uint64(3 * (weight > 0))
            elif after == cell + one or (coarseness == 0 and distance + radius < limit):
                for point in range(np.uint64(start), np.uint64(stop)):
                    east, north = easting - xy[point, 0], northing - xy[point, 1]
                    square = east * east + north * north
                    weight = _weight(kernel, square, first)
                    if second > 0:
                        weight *= _weight(kernel, square, second)
                    columns[used], weights[used] = point, weight
                    used += np.uint64(weight > 0)
            else:
                after = cell + one
            cell = after
        rows.ends[row] = used
    return len(rows.places)
