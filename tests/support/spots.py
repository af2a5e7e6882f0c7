"""Maps with no hot spot, and with one, for the tests and the benchmark."""

from functools import cache

import numpy as np

from settlementlab.stats import moran, neighbours

from .cases import AGEING

NOTHING_TO_FIND = {
    "change": "Shuffled population change",
    "density": "Shuffled population density",
    "rate": "One true rate of 5%, over the communes' populations",
    "rare": "One true rate of 0.5%",
    "percent": "Rates that vary at random about 10%, written as percentages",
}


@cache
def communes():
    frame = AGEING.frame().dropna(subset=["pop_chg_1999_2014", "density_2014", "pop_2014"])
    return frame, neighbours.contiguity(frame.geometry.to_numpy())


def has_false_spot(case, seed, *, classical=False):
    """Whether any commune is drawn as a hot spot, at any confidence."""
    (frame, graph), rng = communes(), np.random.default_rng(seed)
    if case in ("change", "density"):
        field = "density_2014" if case == "density" else "pop_chg_1999_2014"
        values = rng.permutation(frame[field].to_numpy(float))
    else:
        people = frame["pop_2014"].to_numpy(int)
        truth = {"rate": 0.05, "rare": 0.005, "percent": rng.beta(10, 90, len(frame))}[case]
        values = rng.binomial(people, truth) / people * (100 if case == "percent" else 1)
        if not classical:
            values = moran.standardised_rates(values, people.astype(float))
    return (moran.hot_spots(values, graph, classical=classical, seed=seed).level > 0).any()


def planted_found(seed, *, skewed=False):
    """How many of 15 neighbours among 1,400, raised by 3 standard deviations, are in a hot spot."""
    rng = np.random.default_rng(seed)
    xy = rng.random((1400, 2))
    planted = np.argsort(np.hypot(*(xy - xy[0]).T))[:15]
    values = rng.lognormal(6, 1.3, 1400) if skewed else rng.normal(size=1400)
    values[planted] += 3 * values.std()
    return int(np.sum(moran.hot_spots(values, neighbours.k_nearest(xy)).sign[planted] > 0))
