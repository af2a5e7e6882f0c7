"""The published form: one weighted model for each feature."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...stats.arrays import Floats
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from .local_explanation import LocalExplanation
from .rows import Places, Rows, Settings, longest_runs
from .trees import Growth, Trees, grow

_GROWTH = Growth(bins=32)


@dataclass(frozen=True)
class PerFeatureModel:
    """It keeps the training rows, and fits a model wherever one is needed."""

    rows: Rows
    settings: Settings
    seed: int

    def predict(
        self, places: Places, stages: Sequence[int] = (0,), progress: Progress = SILENT
    ) -> Floats:
        """One line for each number of trees; 0 means all."""

        def at(place: int) -> Floats:
            trees = _fit_at(places.xy[place], self.rows, self.settings, self.seed)
            return trees.predict(places.X[[place]], stages)

        return np.hstack(fan_out(at, range(len(places)), progress))

    def explain(self, places: Places, progress: Progress = SILENT) -> LocalExplanation:

        def at(place: int) -> Floats:
            trees = _fit_at(places.xy[place], self.rows, self.settings, self.seed)
            return trees.contributions(places.X[[place]], places.categorical)

        values = np.vstack(fan_out(at, range(len(places)), progress))
        return LocalExplanation.of(values, float(self.rows.y.mean()))

    def to_state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> "PerFeatureModel":
        return cls(Rows(**state["rows"]), Settings(**state["settings"]), state["seed"])


def learn_per_feature(
    rows: Rows, places: Places, grid: Sequence[Settings], progress: Progress, *, seed: int
) -> Floats:
    runs, lines = longest_runs(grid), []
    for done, (settings, stages) in enumerate(runs):
        part = progress.part(done / len(runs), (done + 1) / len(runs))
        lines.append(PerFeatureModel(rows, settings, seed).predict(places, stages, part))
    return np.vstack(lines)


def leave_one_out(
    rows: Rows, settings: Sequence[Settings], *, seed: int, progress: Progress = SILENT
) -> Floats:
    """Each row's prediction, with that row's settings, from all the other rows."""

    def without(row: int) -> float:
        others = rows.take(np.delete(np.arange(len(rows)), row))
        trees = _fit_at(rows.xy[row], others, settings[row], seed)
        return float(trees.predict(rows.X[[row]])[0, 0])

    return np.array(fan_out(without, range(len(rows)), progress))


def _fit_at(centre: Floats, rows: Rows, settings: Settings, seed: int) -> Trees:
    near, weights = rows.window(centre, rows.bandwidths(centre[None], settings.share)[0])
    return grow(
        rows.X[near],
        rows.categorical,
        rows.y[near],
        weights=weights,
        depth=settings.depth,
        count=settings.trees,
        growth=_GROWTH,
        seed=seed,
    )
