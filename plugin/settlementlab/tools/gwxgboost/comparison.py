"""Simpler models, scored on the same folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Floats, Ints
from ...stats.encoding import Encoding
from ...stats.folds import block_folds
from ...stats.ols import fit_ols
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from ...stats.scores import Scores, score
from .per_feature import PerFeatureModel
from .rows import Places, Rows, Settings, longest_runs
from .study import FOLDS, Study
from .trees import Growth, grow
from .tuning import FEWEST_FOLDS, Search

# As many candidates as the weighted model has at most. With no global stage, they need more trees.
_PLAIN_GRID = [
    Settings(1, depth, trees) for depth in (2, 3, 4, 6) for trees in (20, 45, 90, 170, 300)
]
_PLAIN_GROWTH = Growth(bins=64)
_NOTHING_TO_TUNE = [Settings(1, 0, 0)]
_FEWEST_TRAINING_ROWS = 10


@dataclass(frozen=True)
class Entry:
    """A score is None where the model could not be fitted."""

    name: str
    random: Scores | None
    blocks: Scores | None


@dataclass(frozen=True)
class Comparison:
    rivals: Sequence[Entry]
    own: Entry


def compare(study: Study, *, seed: int, progress: Progress = SILENT) -> Comparison:
    rows = study.rows
    blocks = _spatial_blocks(rows, seed, progress)

    def scores(search: Search, folds: Ints | None, part: Progress) -> Scores | None:
        try:
            return None if folds is None else score(rows.y, search.held_out(rows, folds, part))
        except Refusal as reason:
            progress.log(str(reason))
            return None

    searches = {
        "OLS": _linear(lambda rows, places: fit_ols(rows.X, rows.y).predict(places.X)),
        "GWR": _linear(_predict_gwr),
        "XGBoost": plain_xgboost(coordinates=False, seed=seed),
        tr("XGBoost with coordinates"): plain_xgboost(coordinates=True, seed=seed),
    }
    rivals = []
    for done, (name, search) in enumerate(searches.items()):
        part = progress.part(done / 8, (done + 1) / 8)
        random = scores(search, study.folds, part.part(0, 0.5))
        rivals.append(Entry(name, random, scores(search, blocks, part.part(0.5, 1))))
    held_out = study.held_out
    if isinstance(study.model, PerFeatureModel):
        # Leaving out one row at a time would give it more to learn from than its rivals have.
        held_out = study.search.predict_folds(
            rows, study.folds, study.tuning, progress.part(0.5, 0.6)
        )
    in_blocks = scores(study.search, blocks, progress.part(0.6, 1))
    return Comparison(rivals, Entry("GWXGBoost", score(rows.y, held_out), in_blocks))


def plain_xgboost(*, coordinates: bool, seed: int) -> Search:
    def inputs(places: Places) -> Floats:
        return np.hstack([places.X, places.xy]) if coordinates else places.X

    def learn(rows: Rows, places: Places, grid: Sequence[Settings], progress: Progress) -> Floats:
        fit = partial(grow, inputs(rows), rows.categorical, rows.y, growth=_PLAIN_GROWTH, seed=seed)

        def predict(run: tuple[Settings, list[int]]) -> Floats:
            settings, stages = run
            return fit(depth=settings.depth, count=settings.trees).predict(inputs(places), stages)

        return np.vstack(fan_out(predict, longest_runs(grid), progress))

    return Search(learn, _PLAIN_GRID)


def _linear(predict: Callable[[Rows, Places], Floats]) -> Search:
    """A linear model gets gaps filled with training means, and a 0/1 column for each category."""

    def learn(rows: Rows, places: Places, grid: Sequence[Settings], progress: Progress) -> Floats:
        encoding = Encoding.learn(rows.X, rows.categorical, soften_tails=False)
        known, new = (encoding.apply(part.X).filled for part in (rows, places))
        numbers = np.zeros(known.shape[1], dtype=bool)
        return predict(Rows(rows.xy, known, numbers, rows.y), Places(places.xy, new, numbers))[None]

    return Search(learn, _NOTHING_TO_TUNE)


def _predict_gwr(rows: Rows, places: Places) -> Floats:
    from ...stats.gwr.holdout import predict_held_out

    return predict_held_out(rows.xy, rows.X, rows.y, places.xy, places.X)


def _spatial_blocks(rows: Rows, seed: int, progress: Progress) -> Ints | None:
    blocks = block_folds(rows.xy, FOLDS, seed)
    sizes = np.sort(np.unique(blocks, return_counts=True)[1])
    # Tuning leaves out two blocks at a time.
    if len(sizes) >= FEWEST_FOLDS and sizes[:-2].sum() >= _FEWEST_TRAINING_ROWS:
        return blocks
    progress.log(tr("The features are in too few places for a score on spatial blocks."))
    return None
