"""Figures that are given for whole patches of the map, such as townships or counties.

A county's figure is one observation, however many villages repeat it.
"""

from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..kernels import nearest_neighbours
from ..neighbours import delaunay, from_pairs, pairs, parts

FEWEST_PATCHES, FEWEST_WITH_NO_MAP = 3, 6
REPEATED = 0.5  # The least share of the distinct values that occur more than once.
# The share of places whose nearest neighbour has the same value: in large patches, and in small.
ALIKE_IF_LARGE, ALIKE_IF_SMALL = 0.6, 0.25
# Stretches of the map for each value: in small patches, and before a value is taken for a grade.
STRETCHES_IF_SMALL, STRETCHES_OF_A_GRADE = 1.25, 2


class PatchFinder:
    def __init__(self, xy: Floats | None) -> None:
        self._map = None if xy is None else _Map(xy)

    def patches(self, values: Floats) -> Ints | None:
        """Each place's patch, or -1 in a gap. None if this is no such figure."""
        known = ~np.isnan(values)
        levels, counts = np.unique(values[known], return_counts=True)
        if len(levels) < FEWEST_PATCHES or counts.max() > counts.sum() / 2:
            return None
        if np.mean(counts > 1) < REPEATED:
            return None
        codes = np.where(known, np.searchsorted(levels, values), -1)
        if self._map:
            return self._map.patches(codes)
        # Counts, grades and rounded values repeat too, but in even steps.
        steps = np.diff(levels)
        is_uneven = len(levels) >= FEWEST_WITH_NO_MAP and np.median(steps) > 1.5 * steps.min()
        return codes if is_uneven else None


class _Map:
    def __init__(self, xy: Floats) -> None:
        self._xy = xy

    def patches(self, codes: Ints) -> Ints | None:
        """Neighbours often share such a figure, and where they do not, it jumps.

        The contour bands of a rounded smooth field only step to the next value.
        """
        known = codes >= 0
        steps = np.abs(codes - codes[self._nearest])[known & known[self._nearest]]
        alike = np.sum(steps == 0) / max(len(steps), 1)
        if alike <= ALIKE_IF_SMALL or np.sum(steps == 1) > 3 * np.sum(steps > 1):
            return None
        first, second = self._links
        same = codes[first] == codes[second]
        stretch = parts(from_pairs(first[same], second[same], len(codes)))
        stretches = len(np.unique(stretch[known])) / (codes.max() + 1)
        if alike <= ALIKE_IF_LARGE and stretches > STRETCHES_IF_SMALL:
            return None
        # Townships far apart can have the same grade, but hardly the same income.
        return np.where(known, stretch, -1) if stretches > STRETCHES_OF_A_GRADE else codes

    @cached_property
    def _nearest(self) -> Ints:
        return nearest_neighbours(self._xy, 1)[1].ravel()

    @cached_property
    def _links(self) -> tuple[Ints, Ints]:
        return pairs(delaunay(self._xy))
