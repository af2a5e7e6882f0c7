"""Synthetic villages with a change whose true effect is known."""

import numpy as np

from .evidence_cases import patterned, smooth
from .known_effects import as_layer

PREDICTORS = ["minutes", "other", "junk", "noise"]
SHAPES = {
    "straight": lambda minutes, east: minutes / 12,
    "curved": lambda minutes, east: -4 * np.exp(-minutes / 20),
    "stronger in the east": lambda minutes, east: minutes / 12 * (0.4 + 1.2 * east),
}


def shorter_journeys(shape, rows, seed):
    """The villages, a scenario, and each true change.

    In the north, journeys longer than the median fall by 40%. The errors are partly smooth.
    """
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100_000, (rows, 2))
    east, north = xy.T / 100_000
    minutes, other = 20 * np.exp(0.5 * patterned(xy, rng)), patterned(xy, rng)
    errors = 0.5 * smooth(xy, rng) + 0.5 * rng.normal(size=rows)
    effect = SHAPES[shape](minutes, east)
    villages = as_layer(
        xy,
        code=[f"{row:05}" for row in range(rows)],
        township=[f"T{int(3 * e)}{int(2 * n)}" for e, n in zip(east, north, strict=True)],
        people=rng.integers(100, 2000, rows),
        y=effect + 0.6 * other + errors,
        minutes=minutes,
        other=other,
        junk=smooth(xy, rng),
        noise=rng.normal(size=rows),
    )
    shorter = np.where((minutes > np.median(minutes)) & (north > 0.5), 0.6 * minutes, minutes)
    return villages, villages.assign(minutes=shorter), SHAPES[shape](shorter, east) - effect
