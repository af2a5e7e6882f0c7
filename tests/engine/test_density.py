import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from settlementlab.protocol.errors import Refusal
from settlementlab.stats import density
from settlementlab.tools.lookde.surface import density_surface


def formula(xy, h, weights=None, rows=None):
    weights = np.ones(len(xy)) if weights is None else weights
    sums = []
    for row in range(len(xy)) if rows is None else rows:
        kernel = weights * np.exp(-((xy - xy[row]) ** 2).sum(axis=1) / (2 * h**2))
        sums.append(np.delete(kernel, row).sum())
    return np.array(sums) * 1e6 / (2 * np.pi * h**2)


def villages(count, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0, 1e5, (6, 2)) + np.array([4e7, -3e6])
    return rng.choice(centres, count) + rng.standard_t(3, (count, 2)) * 3000


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 150), st.floats(0.5, 7), st.booleans(), st.integers(0, 999))
def test_every_value_equals_the_formula_at_any_bandwidth(count, log_h, weighted, seed):
    xy, h = villages(count, seed), 10**log_h
    xy[: count // 10] = xy[-1]
    weights = None
    if weighted:
        weights = np.random.default_rng(seed).lognormal(0, 3, count) * (np.arange(count) % 7 != 1)
    found = density.leave_one_out_density(xy, h, weights=weights)
    np.testing.assert_allclose(found, formula(xy, h, weights), rtol=1e-9, atol=1e-290)


def test_twenty_thousand_points_are_exact_down_to_the_loneliest():
    xy = villages(20_000)
    h = density.default_bandwidth(xy)
    found = density.leave_one_out_density(xy, h)
    rows = np.r_[np.argsort(found)[:100], 0:200]
    np.testing.assert_allclose(found[rows], formula(xy, h, rows=rows), rtol=1e-9, atol=1e-290)


def test_stacked_points_count_each_other():
    found = density.leave_one_out_density(np.zeros((3, 2)), 1000.0)
    assert found == pytest.approx([2 / (2 * np.pi)] * 3, rel=1e-12)


def test_the_default_bandwidth_is_scotts_rule():
    xy = np.array([[0.0, 0], [2, 0], [4, 6]])
    assert density.default_bandwidth(xy) == pytest.approx((2 + 12**0.5) / 2 * 3 ** (-1 / 6))
    with pytest.raises(Refusal, match="one place"):
        density.default_bandwidth(np.ones((5, 2)))


def test_sensitivity_equals_scipys_statistics():
    xy = villages(200)
    main, wider = formula(xy, 4000), formula(xy, 5000)
    found = density.sensitivity(xy, 4000.0, main)
    quintile = [(stats.rankdata(values) - 1) // 40 for values in (main, wider)]
    assert found.wider.pearson == pytest.approx(stats.pearsonr(main, wider)[0])
    assert found.wider.spearman == pytest.approx(stats.spearmanr(main, wider)[0])
    assert found.wider.same_quintile == np.mean(quintile[0] == quintile[1])
    assert found.repeated == 0


def test_unique_locations_count_a_stack_once():
    places = villages(50)
    xy = np.vstack([places, np.repeat(places[:1], 9, axis=0)])
    main, once = formula(xy, 4000), formula(places, 4000)
    found = density.sensitivity(xy, 4000.0, main)
    expected = stats.pearsonr(main, np.r_[once, [once[0]] * 9])[0]
    assert (found.repeated, found.unique_locations.pearson) == (9, pytest.approx(expected))


@pytest.mark.parametrize("slight", [0, 1e-30])
def test_many_zero_weights_are_exact_without_summing_pairs(slight, monkeypatch):
    xy = np.random.default_rng(0).uniform(0, 1, (3000, 2)) * [5e4, 3e3]
    weights, direct, summed = np.where(xy[:, 0] < 5000, 7.0, slight), density._direct_sums, []
    monkeypatch.setattr(density, "_direct_sums", lambda *a: summed.extend(a[-1]) or direct(*a))
    found = density.leave_one_out_density(xy, 1000.0, weights=weights)
    np.testing.assert_allclose(found, formula(xy, 1000.0, weights), rtol=1e-9, atol=1e-290)
    assert len(summed) < 30


@pytest.mark.parametrize("kernel", ["gaussian", "bisquare"])
@pytest.mark.parametrize("cell", [None, 9000.0])
def test_the_surface_integrates_to_the_total_weight(kernel, cell):
    weights = np.arange(300.0)
    surface = density_surface(villages(300), 5000.0, weights=weights, kernel=kernel, cell=cell)
    total = surface.values.sum(dtype=float) * surface.cell**2 / 1e6
    assert total == pytest.approx(weights.sum(), rel=1e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "bisquare"])
def test_the_surface_equals_the_kernel_at_cell_centres(kernel):
    xy, h = villages(40), 8000.0
    surface = density_surface(xy, h, kernel=kernel)
    row, column = np.indices(surface.values.shape)[:, ::7, ::7, None] + 0.5
    east, north = surface.west + column * surface.cell, surface.north - row * surface.cell
    u2 = ((east - xy[:, 0]) ** 2 + (north - xy[:, 1]) ** 2) / h**2
    terms = np.exp(-u2 / 2) / 2 if kernel == "gaussian" else 3 * np.maximum(1 - u2, 0) ** 2
    expected = terms.sum(axis=2) * 1e6 / (np.pi * h**2)
    np.testing.assert_allclose(surface.values[::7, ::7], expected, atol=3e-3 * expected.max())


def test_too_fine_a_raster_is_refused():
    with pytest.raises(Refusal, match="cell size of at least"):
        density_surface(villages(50), 5000.0, cell=1.0)
