import numpy as np
import pytest
import shapely
from scipy import ndimage

from settlementlab.stats.neighbours import contiguity, from_pairs
from settlementlab.tools.summarizeclasses.patches import find_patches


def test_a_row_of_seven_villages_worked_by_hand():
    classes = np.array([1, 0, 0, 0, -1, 0, 0])
    found = find_patches(from_pairs(np.arange(6), np.arange(1, 7), 7), classes, 2)
    assert found.patch.tolist() == [2, 0, 0, 0, -1, 1, 1]
    assert found.sizes.tolist() == [1, 3, 3, 3, 0, 2, 2]
    np.testing.assert_array_equal(found.like_share, [0, 0.5, 1, 1, np.nan, 1, 1])
    assert (found.overall.patches, found.overall.mean_patch_size) == (3, 2)
    assert found.overall.like_share == 3 / 4


@pytest.mark.parametrize("seed", range(3))
def test_random_classes_on_a_grid(seed):
    grid = np.random.default_rng(seed).choice(3, size=(30, 30), p=[0.6, 0.3, 0.1])
    cells = np.array([shapely.box(x, y, x + 1, y + 1) for x, y in np.ndindex(30, 30)])
    found = find_patches(contiguity(cells), grid.ravel(), 3)
    expected = [ndimage.label(grid == label, np.ones((3, 3)))[1] for label in range(3)]
    assert [pattern.patches for pattern in found.by_class] == expected
    assert found.overall.like_share == pytest.approx(found.overall.like_by_chance, abs=0.03)
