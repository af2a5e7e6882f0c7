import threading

import numpy as np
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info

from settlementlab.stats.gwr.fit import fit_local_model
from settlementlab.stats.gwr.options import FitOptions
from settlementlab.stats.parallel import side_by_side
from settlementlab.stats.progress import Progress
from support.surfaces import varying_coefficients


def threads(count):
    return parallel_config(backend="threading", n_jobs=count)


def test_work_aside_is_logged_after_the_main_work_even_if_it_ends_first():
    said, ended = [], threading.Event()
    progress = Progress(lambda *message: said.append(message))

    def main():
        assert ended.wait(30)
        progress.log("main")
        return 1

    def aside(own):
        own.reach(1)
        own.warn("aside")
        ended.set()
        return 2

    with threads(2):
        assert side_by_side(main, aside, progress) == (1, 2)
    assert said == [("log", "main"), ("warning", "aside")]


@pytest.mark.parametrize("count", [1, 2])
def test_a_failure_aside_is_raised_and_leaves_the_libraries_as_they_were(count):
    before = threadpool_info()
    with threads(count), pytest.raises(ZeroDivisionError):
        side_by_side(lambda: 1, lambda _: 1 / 0, Progress())
    assert threadpool_info() == before


@pytest.mark.parametrize("precision", ["exact", "approximate"])
def test_mgwr_gives_the_same_on_two_cores_as_on_five(precision):
    xy, X, y, _ = varying_coefficients(700, 0)
    options = FitOptions(multiscale=True, precision=precision)
    fits = []
    for count in (2, 5):
        with threads(count):
            fits.append(fit_local_model(xy, X, y, ["a", "b"], options).estimates)
    np.testing.assert_array_equal(fits[0].coefficients, fits[1].coefficients)
    np.testing.assert_array_equal(fits[0].errors, fits[1].errors)
