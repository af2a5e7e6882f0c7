"""The evidence test itself. benchmarks/bench_evidence.py measures the same rates on more draws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from settlementlab.stats.evidence import smoothness, weigh
from settlementlab.stats.evidence.lookalikes import Term
from settlementlab.stats.evidence.patches import PatchFinder
from settlementlab.stats.evidence.weigh import weigh_evidence
from support import evidence_cases as cases


def draws(make, count, **options):
    return [make(np.random.default_rng([7, seed]), **options) for seed in range(count)]


def test_junk_is_seldom_supported():
    shares = {}
    for name, make in cases.JUNK_CASES.items():
        found = [d.weigh().supported[d.real :] for d in draws(make, 3 if "Massif" in name else 6)]
        shares[name] = np.mean(found)
    assert np.mean(list(shares.values())) <= 0.1, shares
    assert max(shares.values()) <= 0.2, shares


@pytest.mark.parametrize("effect", ["constant", "sign-changing", "threshold"])
def test_planted_effects_are_supported_and_only_a_changing_slope_varies(effect):
    found = [draw.weigh() for draw in draws(cases.planted, 7, effect=effect)]
    assert sum(evidence.supported[0] for evidence in found) >= 6
    varying = sum(evidence.varying[0] for evidence in found)
    if effect == "sign-changing":
        assert varying >= 6
    elif effect == "constant":
        assert varying <= 1
        assert {(e.forms[0], e.direction[0]) for e in found} == {("rising", 1)}


def test_smooth_junk_is_a_regional_pattern_and_noise_shows_no_sign():
    verdicts = np.array([draw.weigh().verdicts for draw in draws(cases.village_density, 4)])
    assert np.mean(verdicts[:, :2] == "regional") >= 0.75
    assert "regional" not in verdicts[:, 4]


def test_patches_are_the_townships_that_a_figure_is_given_for():
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, 1e5, (600, 2))
    finder, township = PatchFinder(xy), cases.townships(xy, rng, 40)
    income = np.where(township == 0, np.nan, rng.normal(size=40)[township])
    assert adjusted_rand_score(finder.patches(income), township) == 1
    # Townships of one grade are apart unless they adjoin.
    by_grade = finder.patches(rng.integers(1, 9, 40)[township].astype(float))
    assert 24 <= len(set(by_grade)) <= 40
    bands, counts = (3 * cases.smooth(xy, rng)).round(), rng.poisson(2, 600).astype(float)
    often_zero = np.maximum(cases.smooth(xy, rng) + 0.3, 0)
    for looking in (finder, PatchFinder(None)):
        others = bands, counts, often_zero, rng.lognormal(size=600).round(1)
        assert [looking.patches(values) for values in others] == [None] * 4


@pytest.mark.parametrize("located", [True, False])
def test_a_countys_figure_counts_once_however_many_townships_repeat_it(located):
    junk, real = (
        np.array(
            [
                weigh_evidence(draw.xy if located else None, draw.X, draw.y).supported
                for draw in draws(cases.county_figures, 20, effect=effect)
            ]
        )
        for effect in (0, 1.5)
    )
    assert junk.mean() <= 0.1
    assert real[:, 0].mean() >= 0.7


def test_look_alikes_have_the_predictors_values_gaps_and_smoothness():
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, 1e5, (500, 2))
    scales, nearest = smoothness.Scales(xy, 50, rng), np.argsort(cdist(xy, xy), axis=1)[:, 1]
    for values in (np.exp(cases.patterned(xy, rng, 0.7)), 1.0 * (cases.smooth(xy, rng) > 0.3)):
        values[:40] = np.nan
        term = Term.of(values, categorical=False)
        dealt = term.scores[term.dealt(scales.imitate(term.smoothness(scales)))]
        assert_array_equal(np.sort(dealt, axis=0), np.sort(dealt[:, [0] * 51], axis=0))
        assert np.isnan(dealt[:40]).all()
        steps = np.nanmean((dealt - dealt[nearest]) ** 2, axis=0) / np.nanvar(dealt) / 2
        assert np.median(steps[1:]) == pytest.approx(steps[0], abs=0.06)


def test_whitening_turns_the_fitted_covariance_into_the_identity():
    rng = np.random.default_rng(0)
    scales = smoothness.Scales(rng.uniform(0, 1e5, (300, 2)), 1, rng)
    shares = np.zeros(len(scales.reaches) + 1)
    shares[[0, 3]] = 0.4, 0.6
    covariance = 0.4 * np.eye(300) + 0.6 * np.exp(
        -0.5 * (cdist(scales.xy, scales.xy) / scales.reaches[2]) ** 2
    )
    whitener = scales.whitener(shares).toarray()
    assert_allclose(whitener @ covariance @ whitener.T, np.eye(300), atol=0.1)


@pytest.mark.parametrize("located", [True, False])
def test_the_order_of_rows_and_predictors_changes_nothing(located):
    rng = np.random.default_rng(0)
    draw = cases.planted(rng, "threshold")
    rows, columns = rng.permutation(450), rng.permutation(5)
    plain = weigh_evidence(draw.xy if located else None, draw.X, draw.y)
    mixed = weigh_evidence(
        draw.xy[rows] if located else None, draw.X[rows][:, columns], draw.y[rows]
    )
    assert_array_equal(mixed.p, plain.p[columns])


def test_stacked_rows_count_once():
    draw = cases.smooth_junk(np.random.default_rng(0))
    thrice = weigh_evidence(*(np.concatenate([part] * 3) for part in (draw.xy, draw.X, draw.y)))
    assert_array_equal(thrice.p, draw.weigh().p)


def test_two_near_copies_do_not_hide_each_other_and_a_mere_proxy_fails():
    def weighed(rng):
        xy, (real, *noise) = rng.uniform(0, 1e5, (300, 2)), rng.normal(size=(4, 300))
        X = np.column_stack([real, real + 0.01 * noise[0], real + noise[1]])
        return weigh_evidence(xy, X, real + cases.smooth(xy, rng) + 0.5 * noise[2])

    found = draws(weighed, 8)
    assert all(evidence.supported[:2].any() for evidence in found)
    alone = [evidence for evidence in found if evidence.supported.sum() == 1]
    assert len(alone) >= 6
    assert all(e.overlaps[e.supported[:2].argmin()] == e.supported.argmax() for e in alone)


def test_a_table_with_no_map_shows_curves_categories_and_interactions():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(400, 3)), rng.integers(0, 5, 400), np.ones(400)])
    y = X[:, 0] ** 2 + X[:, 1] * X[:, 2] + np.isin(X[:, 3], (1, 3)) + rng.normal(size=400)
    X[:30, 0] = np.nan
    found = weigh_evidence(None, X, y, categorical=[0, 0, 0, 1, 0])
    assert found.forms == ("curved", "joint", "joint", "by_category", "none")


def test_a_large_layer_is_sampled(monkeypatch):
    monkeypatch.setattr(weigh, "MOST_PLACES", 200)
    found = cases.independent_errors(np.random.default_rng(0)).weigh()
    assert (found.places, found.supported[0]) == (200, True)


@pytest.mark.parametrize("rows", [2, 6, 7, 12, 60])
@pytest.mark.parametrize("layout", ["scattered", "on a line", "on three spots", "one far away"])
def test_awkward_layers_get_verdicts(rows, layout):
    rng = np.random.default_rng(rows)
    xy = rng.uniform(0, 1e4, (rows, 2)) * [1, layout != "on a line"]
    xy = xy[np.arange(rows) % 3 % rows] if layout == "on three spots" else xy
    xy[0] += 1e7 * (layout == "one far away")
    y = rng.normal(size=rows)
    X = np.column_stack([y, np.arange(rows) == 0, np.full(rows, np.nan), y * 1e30, y > 0])
    found = weigh_evidence(xy, X, y)
    assert ((found.p > 0) & (found.p <= 1)).all()
    assert found.verdicts[2] == "no_sign"
    if rows >= 12:
        assert found.supported[[0, 3]].any()
