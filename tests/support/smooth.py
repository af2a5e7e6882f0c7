"""Synthetic surfaces that are smooth in space and have nothing to do with one another."""

import numpy as np


def smooth_and_unrelated(rows, predictors=6, seed=0):
    """Places in a square of 100 km, predictors and a target."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100_000, (rows, 2))
    waves = rng.normal(0, 1 / 15_000, (predictors + 1, 2, 40))
    surfaces = np.cos(xy @ waves + rng.uniform(0, 2 * np.pi, (predictors + 1, 1, 40))).sum(axis=2)
    return xy, surfaces[1:].T, surfaces[0]
