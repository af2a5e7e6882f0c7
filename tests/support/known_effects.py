"""Synthetic villages whose outcome is a sum of known effects."""

from dataclasses import dataclass

import numpy as np

NAMES = ["distance", "slope", "threshold", "noise_1", "noise_2", "noise_3"]


@dataclass(frozen=True)
class KnownEffects:
    xy: np.ndarray
    X: np.ndarray
    y: np.ndarray
    effects: np.ndarray
    """Mean-centred, for the first three predictors. The others have none."""

    def layer(self):
        return as_layer(self.xy, y=self.y, **dict(zip(NAMES, self.X.T, strict=True)))


def as_layer(xy, **columns):
    """A GeoDataFrame of points. Not for use in QGIS's Python, which has no geopandas."""
    import geopandas

    points = geopandas.points_from_xy(*(xy + np.array([4.5e5, 3e6])).T)
    return geopandas.GeoDataFrame(columns, geometry=points, crs=4547)


def known_effects(rows, seed):
    """A smooth effect of distance to a city, a slope that turns from west to east, and a step."""
    random = np.random.default_rng(seed)
    xy = random.uniform(0, 60_000, (rows, 2))
    distance = np.hypot(*(xy - [20_000, 35_000]).T) / 1000
    slope, threshold = random.normal(size=rows), random.uniform(size=rows)
    X = np.column_stack([distance, slope, threshold, random.normal(size=(rows, 3))])
    effects = np.column_stack(
        [
            -4 * np.exp(-distance / 20),
            1.2 * np.cos(np.pi * xy[:, 0] / 60_000) * slope,
            1.5 * (threshold > 0.6),
        ]
    )
    y = effects.sum(axis=1) + random.normal(scale=0.4, size=rows)
    return KnownEffects(xy, X, y, effects - effects.mean(axis=0))
