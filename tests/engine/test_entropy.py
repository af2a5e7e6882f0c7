from math import log

import numpy as np
import pytest

from settlementlab.tools.entropyindex.entropy import entropy_weights, rate_grades, thirds


def test_weights_equal_a_case_worked_by_hand():
    # Scaled, the columns are (0, 1/2, 1) and, reversed, (1, 0, 0).
    X = np.array([[10.0, 2], [20, 8], [30, 8]])
    fit = entropy_weights(X, "ab", negative=np.array([False, True]))
    first = -(1 / 3 * log(1 / 3) + 2 / 3 * log(2 / 3)) / log(3)
    assert fit.entropy == pytest.approx([first, 0])
    assert fit.weights == pytest.approx([(1 - first) / (2 - first), 1 / (2 - first)])


def test_a_shift_enters_the_shares():
    fit = entropy_weights(np.array([[0.0], [1], [2]]), "a", negative=np.array([False]), shift=1)
    shares = np.array([1, 1.5, 2]) / 4.5
    assert fit.entropy[0] == pytest.approx(-(shares * np.log(shares)).sum() / log(3))


def test_grades():
    assert rate_grades(np.array([5.0, 5.1, 10, 19.9]), 5).tolist() == [0, 1, 2, 2]
    assert rate_grades(np.array([1.0, 2, 4, 6]), 5).tolist() == [0, 0, 0, 2]
    assert thirds(np.arange(6.0)).tolist() == [0, 0, 1, 1, 2, 2]
