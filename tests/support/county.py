"""One small synthetic county, for tests on both sides. Stored models and numbers rest on it."""

from dataclasses import dataclass

import numpy as np

SIDE, SPACING = 8, 2000.0
COUNT = SIDE * SIDE
# A CRS in which metres are true, and a place on its central meridian.
METRIC_CRS = "EPSG:4549"
ORIGIN = np.array([500_000.0, 3_100_000.0])


@dataclass
class Villages:
    columns: dict
    xy: np.ndarray

    def take(self, rows):
        columns = {name: [values[row] for row in rows] for name, values in self.columns.items()}
        return Villages(columns, self.xy[list(rows)])

    def changed(self, **columns):
        return Villages({**self.columns, **{k: list(v) for k, v in columns.items()}}, self.xy)

    def layer(self, **options):
        """In QGIS."""
        from .in_qgis import make_layer

        placed = {} if "wkt" in options else {"xy": self.xy}
        return make_layer(self.columns, **{**placed, **options})


def county():
    """Jittered off their grid, so that no two distances tie. The first column is the key."""
    rng = np.random.default_rng(7)
    grid = np.stack(np.meshgrid(range(SIDE), range(SIDE)), axis=-1).reshape(-1, 2) - (SIDE - 1) / 2
    xy = (grid + rng.uniform(-0.3, 0.3, grid.shape)) * SPACING
    a, b, c = (rng.normal(mean, 8, COUNT).round(2) for mean in (50, 1500, 40))
    y = (0.8 * a - 0.5 * (b - 1500) + xy[:, 0] / 900 + rng.normal(0, 3, COUNT)).round(2)
    kinds = np.array(["Core", "Fringe", "搬迁"])[np.searchsorted(np.quantile(y, [0.35, 0.7]), y)]
    columns = {
        "code": [f"v{row}" for row in range(COUNT)],
        "a": a,
        "b": b,
        "c": c,
        "y": y,
        "kind": kinds,
        "town": [f"Town {row // SIDE}" for row in range(COUNT)],
    }
    return Villages({name: np.asarray(values).tolist() for name, values in columns.items()}, xy)


def squares(shrink=0.0):
    """The corners of the county's grid cells, as closed rings."""
    unit = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * (SPACING / 2 - shrink)
    grid = np.stack(np.meshgrid(range(SIDE), range(SIDE)), axis=-1).reshape(-1, 2)
    return [ORIGIN + middle * SPACING + unit for middle in grid]
