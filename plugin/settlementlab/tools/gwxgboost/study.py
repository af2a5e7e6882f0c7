"""One whole run: choose the settings, score them on held-out rows, fit and explain."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Floats, Ints
from ...stats.folds import random_folds
from ...stats.progress import SILENT, Progress
from .anchored import NARROWEST_SHARE, AnchoredModel, fit_anchored, learn_anchored
from .local_explanation import LocalExplanation
from .per_feature import PerFeatureModel, learn_per_feature, leave_one_out
from .rows import Rows, Settings, neighbour_count
from .tuning import Search, Tuning

Method = Literal["anchored", "per_feature"]

FOLDS = 5
FEWEST_ROWS = 25
# The per-feature form takes time in proportion to the square of the rows.
MOST_PER_FEATURE_ROWS = 10_000

_TREE_COUNTS = (10, 25, 45, 75, 120)
_SHALLOW, _DEEP = 3, 6
# The bandwidths to try, as shares of the rows, and the fewest neighbours worth trying. Per-feature
# models do not see the coordinates, so they need narrower ones.
_LADDERS = {"anchored": ((0.3, 0.12, 0.05, 0.02), 50), "per_feature": ((0.12, 0.04, 0.012), 10)}
_PER_FEATURE_TRIALS = 40


@dataclass(frozen=True)
class Study:
    rows: Rows
    search: Search
    folds: Ints
    tuning: Tuning
    held_out: Floats
    """From the folds, or in the per-feature form with each row left out in turn."""
    model: AnchoredModel | PerFeatureModel
    explanation: LocalExplanation

    @property
    def bandwidth(self) -> int:
        return neighbour_count(self.tuning.best.share, len(self.rows))


def plan_search(
    method: Method,
    rows: int,
    *,
    seed: int,
    bandwidth: int | None = None,
    depth: int | None = None,
    trees: int | None = None,
) -> Search:
    """Whatever is not given is searched for. The simplest settings come first, and win ties."""
    _check_size(method, rows, bandwidth)
    ladder, fewest = _LADDERS[method]
    shares = [share for share in ladder if share * rows >= fewest][-3:] or [min(fewest / rows, 1)]
    if bandwidth:
        shares = [bandwidth / rows]
    shapes = [(shares[0], depth or _SHALLOW), *((share, depth or _DEEP) for share in shares)]
    counts = [trees] if trees else _TREE_COUNTS
    grid = [Settings(*shape, count) for shape in dict.fromkeys(shapes) for count in counts]
    if method == "anchored":
        return Search(partial(learn_anchored, seed=seed), grid)
    return Search(partial(learn_per_feature, seed=seed), grid, _PER_FEATURE_TRIALS)


def run_study(
    rows: Rows, method: Method, search: Search, *, seed: int, progress: Progress = SILENT
) -> Study:
    folds = random_folds(len(rows), FOLDS, seed)
    tuned, scored = (0.65, 0.85) if method == "anchored" else (0.5, 0.75)
    tuning = search.tune(rows, folds, progress.part(0, tuned, tr("Choosing the settings")))
    scoring = progress.part(tuned, scored, tr("Predicting held-out features"))
    model: AnchoredModel | PerFeatureModel
    if method == "anchored":
        held_out = search.predict_folds(rows, folds, tuning, scoring.part(0, 0.8))
        model = fit_anchored(rows, tuning.best, seed=seed, progress=scoring.part(0.8, 1))
    else:
        settings = [tuning.by_fold[fold] for fold in folds]
        held_out = leave_one_out(rows, settings, seed=seed, progress=scoring)
        model = PerFeatureModel(rows, tuning.best, seed)
    explanation = model.explain(rows, progress.part(scored, 1, tr("Calculating SHAP values")))
    return Study(rows, search, folds, tuning, held_out, model, explanation)


def require_few_places(count: int) -> None:
    if count > MOST_PER_FEATURE_ROWS:
        raise Refusal(
            tr(
                "One model for each feature would take hours for {count:,} features; the limit "
                "is {limit:,}. Use the default method.",
                count=count,
                limit=MOST_PER_FEATURE_ROWS,
            )
        )


def _check_size(method: Method, rows: int, bandwidth: int | None) -> None:
    if method == "per_feature":
        require_few_places(rows)
    fewest = max(int(np.ceil(NARROWEST_SHARE * rows)) if method == "anchored" else 0, 5)
    if bandwidth and not fewest <= bandwidth <= rows:
        raise Refusal(
            tr(
                "With {rows} usable features the bandwidth must be from {fewest} to {rows} "
                "neighbours, not {bandwidth}. Change it, or leave it empty.",
                rows=rows,
                fewest=fewest,
                bandwidth=bandwidth,
            )
        )
