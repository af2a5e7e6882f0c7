"""Synthetic cases for the evidence test, in which it is known which predictors matter."""

from dataclasses import dataclass
from functools import cache

import geopandas
import numpy as np
from scipy.spatial.distance import cdist

from settlementlab.stats.density import default_bandwidth, leave_one_out_density
from settlementlab.stats.evidence.weigh import weigh_evidence

from . import data_path
from .cases import AGEING
from .frames import points

SIDE = 100_000


@dataclass(frozen=True)
class Draw:
    """The first `real` columns of `X` go with `y`. The others are junk."""

    xy: np.ndarray
    X: np.ndarray
    y: np.ndarray
    real: int = 0
    family: str = "gaussian"
    categorical: tuple[int, ...] = ()

    def frame(self):
        columns = dict(zip(self.names, self.X.T, strict=True))
        return points(*self.xy - self.xy.min(axis=0), y=self.y, **columns)

    def weigh(self):
        kinds = np.isin(range(self.X.shape[1]), self.categorical)
        return weigh_evidence(self.xy, self.X, self.y, categorical=kinds)

    @property
    def names(self):
        return [f"{'real' if j < self.real else 'junk'}{j}" for j in range(self.X.shape[1])]


def unit(values):
    return (values - values.mean()) / values.std()


def smooth(xy, rng, reach=0.15):
    """Noise-free, with unit spread. It changes over about `reach` of the map's width."""
    metres = reach * np.ptp(xy, axis=0).mean()
    return unit(np.cos(xy @ rng.normal(0, 1 / metres, (2, 200)) + rng.uniform(0, 7, 200)).sum(1))


def patterned(xy, rng, share=0.5):
    """`share` of its variance is smooth, and the rest is noise."""
    return share**0.5 * smooth(xy, rng) + (1 - share) ** 0.5 * rng.normal(size=len(xy))


def town_distance(xy, rng):
    return cdist(xy, xy[rng.choice(len(xy), rng.integers(2, 9))]).min(axis=1) / 1000


def mixed_junk(xy, rng):
    noise = rng.normal(size=len(xy))
    fields = [smooth(xy, rng), smooth(xy, rng, 0.3), patterned(xy, rng), town_distance(xy, rng)]
    return np.column_stack([*fields, noise])


def _square(rng, rows=450):
    return rng.uniform(0, SIDE, (rows, 2))


def _smooth_errors(xy, rng):
    return smooth(xy, rng) + 0.5 * rng.normal(size=len(xy))


def _beside_one_real(xy, junk, errors, rng):
    real = rng.normal(size=len(xy))
    return Draw(xy, np.column_stack([real, junk]), 0.5 * real + errors, real=1)


def independent_errors(rng):
    xy = _square(rng)
    return _beside_one_real(xy, mixed_junk(xy, rng), rng.normal(size=len(xy)), rng)


def smooth_junk(rng):
    xy = _square(rng)
    junk = np.column_stack([smooth(xy, rng, reach) for reach in (0.07, 0.15, 0.15, 0.15, 0.3)])
    return _beside_one_real(xy, junk, _smooth_errors(xy, rng), rng)


def random_towns(rng):
    xy = _square(rng)
    junk = np.column_stack([town_distance(xy, rng) for _ in range(5)])
    return _beside_one_real(xy, junk, _smooth_errors(xy, rng), rng)


@cache
def _zhejiang():
    xy = geopandas.read_file(data_path("zhejiang.gpkg")).get_coordinates().to_numpy()
    return xy, leave_one_out_density(xy, default_bandwidth(xy))


def village_density(rng):
    """The junk's towns lie anywhere. Among the villages, they would really go with density."""
    xy, density = _zhejiang()
    junk = mixed_junk(xy, rng)
    junk[:, 3] = cdist(xy, rng.uniform(xy.min(axis=0), xy.max(axis=0), (5, 2))).min(axis=1) / 1000
    return Draw(xy, junk, density)


_massif = cache(AGEING.arrays)


def massif_predictors(rng):
    xy, X, _ = _massif()
    return Draw(xy, X, smooth(xy, rng) + rng.choice([0, 0.5]) * rng.normal(size=len(xy)))


def overdispersed_counts(rng):
    xy = _square(rng)
    mean = 30 * np.exp(rng.choice([0, 0.5]) * smooth(xy, rng))
    counts = rng.negative_binomial(1, 1 / (1 + mean)).astype(float)
    return Draw(xy, mixed_junk(xy, rng), counts, family="poisson")


def planted(rng, effect, share=0.5):
    """One predictor adds a part with an SD of 0.5 to smooth errors. Four others are junk."""
    xy = _square(rng)
    x = patterned(xy, rng, share)
    parts = {
        "constant": x,
        "sign-changing": x * unit(xy[:, 0]),
        "threshold": 1.0 * (x > np.quantile(x, rng.uniform(0.3, 0.8))),
    }
    y = 0.5 * unit(parts[effect]) + _smooth_errors(xy, rng)
    return Draw(xy, np.column_stack([x, mixed_junk(xy, rng)[:, 1:]]), y, real=1)


def townships(xy, rng, count):
    return cdist(xy, xy[rng.choice(len(xy), count, replace=False)]).argmin(axis=1)


def township_figures(rng):
    """Junk and the outcome both jump at the same township borders."""
    xy = _square(rng)
    township = townships(xy, rng, 14)
    junk = rng.normal(size=(14, 5))[township]
    return Draw(xy, junk, rng.normal(size=14)[township] + 0.5 * rng.normal(size=len(xy)))


def county_figures(rng, effect=0):
    """A hundred townships in ten counties. The first figure adds `effect` times its z-score."""
    xy = _square(rng, 100)
    county = townships(xy, rng, 10)
    X = rng.normal(size=(10, 5))[county]
    y = effect * unit(X[:, 0]) + rng.normal(size=10)[county] + 0.25 * rng.normal(size=len(xy))
    return Draw(xy, X, y, real=int(effect != 0))


def categories_and_gaps(rng):
    xy = _square(rng)
    kinds = np.argmax([patterned(xy, rng, 0.8) for _ in range(4)], axis=0)
    gappy = np.where(patterned(xy, rng) > 0.5, np.nan, smooth(xy, rng))
    rare = rng.random(len(xy)) < 0.02
    junk = np.column_stack([kinds, townships(xy, rng, 6), smooth(xy, rng) > 0.5, gappy, rare])
    return Draw(xy, junk, _smooth_errors(xy, rng), categorical=(0, 1))


JUNK_CASES = {
    "Independent errors": independent_errors,
    "Smooth errors, smooth junk": smooth_junk,
    "Distance to random towns": random_towns,
    "Density of real villages": village_density,
    "Massif predictors, unrelated smooth outcome": massif_predictors,
    "Overdispersed counts": overdispersed_counts,
    "Figures by township": township_figures,
    "Categories, gaps and a rare 0/1 field": categories_and_gaps,
}
