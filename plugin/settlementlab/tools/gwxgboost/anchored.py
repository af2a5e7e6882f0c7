"""The default form: a short global model, then blended local models of its residual."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...stats.arrays import Floats, Ints
from ...stats.folds import block_folds, random_folds, splits
from ...stats.kernels import just_beyond, kernel_weights, nearest_neighbours, squared_distances
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from .local_explanation import LocalExplanation
from .local_shap import contributions_at_place
from .rows import Places, Rows, Settings, longest_runs
from .trees import Growth, Trees, grow

# Any narrower, and the anchors needed to cover the layer would take too much memory.
NARROWEST_SHARE = 0.01

_GLOBAL_GROWTH = Growth(bins=128, leaf_weight=10, row_share=0.8, column_share=1)
# Fewer would predict as well, but leave part of a smooth effect for location to take.
_GLOBAL_STAGES = (100, 135, 180, 270)
_GLOBAL_TOLERANCE = 1.01
_TREND_NEIGHBOURS = 30
_LOCAL_GROWTH = Growth(bins=32)
_ANCHORS_PER_WINDOW = 1.8
_FEWEST_ANCHORS = 8
_BLEND_WIDTH = 0.6
_BLEND_FLOOR = 0.02
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Anchors:
    xy: Floats
    bandwidths: Floats

    def __len__(self) -> int:
        return len(self.xy)

    def blend(self, xy: Floats) -> Floats:
        """Each anchor's share in the prediction at each place. Columns add up to 1."""
        widths = _BLEND_WIDTH * self.bandwidths[:, None]
        log_density = squared_distances(self.xy, xy) / (-2 * widths**2) - 2 * np.log(widths)
        # Lowering every weight, rather than cutting the small ones off, leaves no step in the map.
        weights = np.maximum(np.exp(log_density - log_density.max(axis=0)) - _BLEND_FLOOR, 0)
        return np.asarray(weights / weights.sum(axis=0))

    def inputs(self, anchor: int, places: Places, rows: Ints) -> Floats:
        """The predictors, then the position along four directions.

        Trees cut straight across an axis. Each anchor has its own axes, so the blend has no grain.
        """
        angles = anchor * _GOLDEN_ANGLE + np.arange(4) * np.pi / 4
        east, north = (places.xy[rows] - self.xy[anchor]).T[:, :, None]
        return np.hstack([places.X[rows], east * np.cos(angles) + north * np.sin(angles)])


@dataclass(frozen=True)
class AnchoredModel:
    overall: Trees
    anchors: Anchors
    local: Sequence[Trees]

    def predict(self, places: Places, stages: Sequence[int] = (0,)) -> Floats:
        """One line for each number of local trees; 0 means all."""
        lines = np.repeat(self.overall.predict(places.X), len(stages), axis=0)
        for anchor, shares in enumerate(self.anchors.blend(places.xy)):
            if len(rows := np.flatnonzero(shares)):
                inputs = self.anchors.inputs(anchor, places, rows)
                lines[:, rows] += shares[rows] * self.local[anchor].predict(inputs, stages)
        return lines

    def explain(self, places: Places, progress: Progress = SILENT) -> LocalExplanation:
        count = places.X.shape[1]
        blend = self.anchors.blend(places.xy)

        def local_part(anchor: int) -> tuple[Ints, Floats]:
            rows = np.flatnonzero(blend[anchor])
            inputs = self.anchors.inputs(anchor, places, rows)
            own = contributions_at_place(self.local[anchor], inputs, count)
            return rows, blend[anchor, rows, None] * own

        values = self.overall.contributions(places.X, places.categorical)
        base = float(values[0, -1])
        for rows, part in fan_out(local_part, np.flatnonzero(blend.any(axis=1)).tolist(), progress):
            values[rows] += part
        return LocalExplanation.of(values, base)

    def to_state(self) -> dict[str, Any]:
        return {
            "global": self.overall.to_state(),
            "anchors": self.anchors.xy,
            "bandwidths": self.anchors.bandwidths,
            "local": [trees.to_state() for trees in self.local],
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> "AnchoredModel":
        return cls(
            Trees.restore(**state["global"]),
            Anchors(state["anchors"], state["bandwidths"]),
            [Trees.restore(**trees) for trees in state["local"]],
        )


def fit_anchored(
    rows: Rows, settings: Settings, *, seed: int, progress: Progress = SILENT
) -> AnchoredModel:
    return _add_local_models(_fit_global(rows, seed), rows, settings, seed, progress)


def learn_anchored(
    rows: Rows, places: Places, grid: Sequence[Settings], progress: Progress, *, seed: int
) -> Floats:
    overall, runs, lines = _fit_global(rows, seed), longest_runs(grid), []
    for done, (settings, stages) in enumerate(runs):
        part = progress.part(done / len(runs), (done + 1) / len(runs))
        lines.append(_add_local_models(overall, rows, settings, seed, part).predict(places, stages))
    return np.vstack(lines)


def _fit_global(rows: Rows, seed: int) -> Trees:
    """Trees of one split each: the fewest that predict nearly as well as any number of them.

    They give a predictor that varies smoothly over the map its effect before location can take it.
    """

    def stumps(part: Rows, count: int) -> Trees:
        X, categorical, y = part.X, part.categorical, part.y
        return grow(X, categorical, y, depth=1, count=count, growth=_GLOBAL_GROWTH, seed=seed)

    def errors(split: tuple[Ints, Ints]) -> Floats:
        train, test = map(rows.take, split)
        lines = stumps(train, _GLOBAL_STAGES[-1]).predict(test.X, _GLOBAL_STAGES)
        return np.asarray(np.square(lines - test.y).sum(axis=1))

    total = np.sum([errors(split) for split in splits(random_folds(len(rows), 3, seed))], axis=0)
    count = _GLOBAL_STAGES[np.argmax(total <= _GLOBAL_TOLERANCE * total.min())]
    residual = rows.y - stumps(rows, _GLOBAL_STAGES[-1]).predict(rows.X)[0]
    # The regional trend that the predictors cannot explain only blurs their effects.
    return stumps(replace(rows, y=rows.y - _trend(rows.xy, residual)), count)


def _trend(xy: Floats, values: Floats) -> Floats:
    """The weighted mean of each row's neighbours, centred on zero."""
    distance, neighbours = nearest_neighbours(xy, min(_TREND_NEIGHBOURS, len(xy) - 1))
    weights = kernel_weights(distance, just_beyond(distance[:, -1:]) / 2, "gaussian")
    means = np.average(values[neighbours], axis=1, weights=weights)
    return np.asarray(means - means.mean())


def _add_local_models(
    overall: Trees, rows: Rows, settings: Settings, seed: int, progress: Progress
) -> AnchoredModel:
    anchors = _place_anchors(rows, settings.share, seed)
    residual = replace(rows, y=rows.y - overall.predict(rows.X)[0])

    def fit_local(anchor: int) -> Trees:
        near, weights = residual.window(anchors.xy[anchor], anchors.bandwidths[anchor])
        return grow(
            anchors.inputs(anchor, residual, near),
            residual.categorical,
            residual.y[near],
            weights=weights,
            depth=settings.depth,
            count=settings.trees,
            growth=_LOCAL_GROWTH,
            seed=seed + anchor,
        )

    return AnchoredModel(overall, anchors, fan_out(fit_local, range(len(anchors)), progress))


def _place_anchors(rows: Rows, share: float, seed: int) -> Anchors:
    count = max(round(_ANCHORS_PER_WINDOW / share), _FEWEST_ANCHORS)
    blocks = block_folds(rows.xy, count, seed)
    centres = np.array([rows.xy[blocks == block].mean(axis=0) for block in np.unique(blocks)])
    return Anchors(centres, rows.bandwidths(centres, share))
