import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from settlementlab.stats.folds import choose_folds


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 60), st.integers(2, 8), st.sampled_from(["classes", "groups", "xy", None]))
def test_a_place_stays_in_the_fold_that_it_has_alone(size, count, kind):
    rng = np.random.default_rng(size)
    trait = rng.normal(size=(size, 2)) if kind == "xy" else rng.integers(6, size=size)
    places = rng.permutation(np.r_[np.arange(size), rng.integers(size, size=2 * size)])
    alone = choose_folds(np.arange(size), count, 0, **({kind: trait} if kind else {}))
    repeated = choose_folds(places, count, 0, **({kind: trait[places]} if kind else {}))
    np.testing.assert_array_equal(repeated, alone[places])
    assert set(alone) == set(range(alone.max() + 1)) <= set(range(count))


def test_groups_stay_whole_and_classes_are_spread():
    labels = np.repeat(np.arange(6), [40, 20, 10, 10, 3, 1])
    grouped = choose_folds(np.arange(84), 4, 0, groups=labels)
    assert len(set(zip(labels, grouped, strict=True))) == 6
    stratified = choose_folds(np.arange(84), 5, 0, classes=labels)
    for label in range(6):
        assert np.ptp(np.bincount(stratified[labels == label], minlength=5)) <= 1
