import numpy as np
import pytest

from settlementlab.stats import kernels

XY = np.random.default_rng(0).uniform(0, 1000, (40, 2))


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian", "exponential"])
def test_adaptive_weights_equal_mgwrs(kernel):
    from mgwr.kernels import Kernel

    reach = kernels.adaptive_bandwidths(XY, XY, 12)
    weights = kernels.kernel_weights(kernels.distances(XY, XY), reach[:, None], kernel)
    expected = [Kernel(row, XY, 12, fixed=False, function=kernel).kernel for row in range(40)]
    np.testing.assert_allclose(weights, expected, atol=1e-12)


def test_stacked_points_are_neighbours_of_each_other_but_not_of_themselves():
    xy = np.vstack([np.zeros((10, 2)), XY])
    found, rows = kernels.nearest_neighbours(xy, 3)
    assert not (rows == np.arange(50)[:, None]).any()
    assert (rows[:10] < 10).all()
    np.testing.assert_allclose(found, np.sort(kernels.distances(xy, xy))[:, 1:4])


def test_a_bandwidth_inside_a_stack_weights_the_stack_alone():
    xy = np.vstack([np.zeros((10, 2)), XY])
    reach = kernels.adaptive_bandwidths(xy[:1], xy, 5)
    weights = kernels.kernel_weights(kernels.distances(xy[:1], xy), reach, "bisquare")
    assert weights[0].tolist() == [1] * 10 + [0] * 40
