from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...data.fields import Field, FieldList
from ...data.job import Job
from ...data.model_file import Model
from ...data.model_state import from_state
from ...data.predictors import check_some_vary
from ...data.sample import Sample, take_sample
from ...protocol.errors import Refusal
from ...protocol.text import listed, tr
from ...report import styles
from ...report.document import Report
from ...report.sheet import Sheet
from ...stats.arrays import Floats, Ints
from ...stats.encoding import MOST_CATEGORIES
from ...stats.explanation import Explanation
from ...stats.folds import block_folds, group_folds
from ...stats.forest.model import Forest
from ...stats.forest.tuning import Grid, Search
from ..result import Result, shap_fields
from ..settings import Settings
from .settings import ForestShapSettings
from .study import Study, study_forest

FEWEST_ROWS = 20
_FOLDS = 5
_FEWEST_TO_TRAIN = 10
_SETTINGS = {"TREES": "trees", "MAX_DEPTH": "depth", "MIN_LEAF": "leaf", "FEATURE_SHARE": "share"}


def run(job: Job[ForestShapSettings]) -> Result:
    sample = take_learning_sample(job, located=not job.settings.group)
    study = study_forest(
        sample.X,
        sample.y,
        sample.categorical,
        _folds(job, sample),
        grid=Grid().fixing(**given_settings(job)),
        bootstraps=job.settings.bootstraps,
        seed=job.settings.seed,
        progress=job.progress,
    )
    job.progress.log(study.search.best.describe())
    explained = _explained(sample, study.predicted, study.explanation)
    predicted, *contributions = explained.fields
    residual = Field("residual", tr("Residual (in-sample)"), sample.y - study.predicted)
    held_out = Field("predicted_cv", tr("Predicted (held-out)"), study.search.held_out)
    sheets = {"IMPORTANCE": _importance(sample, study), "TUNING": _tuning(study.search)}

    def report() -> Report:
        from .report import forest_report

        return forest_report(sample, study, sheets, job.settings.group)

    def model() -> Model:
        return Model(study.forest, gaps=True, errors=sample.y - study.search.held_out)

    return replace(
        explained,
        report=report,
        model=model,
        fields=[predicted, held_out, residual, *contributions],
        views=[*explained.views, styles.sequential(predicted), styles.diverging(residual)],
        values={
            **explained.values,
            "CV_R2": study.held_out.r2,
            "OOB_R2": study.out_of_bag.r2,
            "R2": study.training.r2,
            **{key: getattr(study.search.best, name) for key, name in _SETTINGS.items()},
        },
        sheets=sheets,
    )


def apply(job: Job[object], sample: Sample, state: Mapping[str, Any]) -> Result:
    forest = from_state(Forest, state)
    values = forest.contributions(sample.X, job.progress)
    return _explained(sample, forest.predict(sample.X), Explanation(forest.base, values))


def take_learning_sample(job: Job[Settings], *, located: bool) -> Sample:
    """The sample, with the log told what the encoding will do to it."""
    sample = take_sample(
        job,
        job.settings.get("predictors"),
        target="number",
        located=located,
        gaps=True,
        categories=True,
        minimum=FEWEST_ROWS,
    )
    check_some_vary(sample.X, sample.names, job.progress)
    for predictor in sample.predictors:
        if len(predictor.levels or ()) > MOST_CATEGORIES:
            job.progress.log(
                tr(
                    "Beyond the {count} commonest, the categories of “{field}” count as one.",
                    count=MOST_CATEGORIES,
                    field=predictor.name,
                )
            )
    return sample


def given_settings(job: Job[Settings]) -> dict[str, Any]:
    given = {name: job.settings.get(key.lower()) for key, name in _SETTINGS.items()}
    return {name: value for name, value in given.items() if value is not None}


def _folds(job: Job[ForestShapSettings], sample: Sample) -> Ints:
    if sample.groups:
        folds = group_folds(sample.groups.codes, _FOLDS)
        choice = tr(
            "The forest is tested on {count} folds of whole groups of “{field}”.",
            count=folds.max() + 1,
            field=job.settings.group,
        )
        problem = tr(
            "Nearly all features have one value of “{field}”, so no group can be held out. "
            "Choose smaller groups, or leave the field empty.",
            field=job.settings.group,
        )
    else:
        folds = block_folds(sample.xy, _FOLDS, job.settings.seed)
        choice = tr("The forest is tested on {count} blocks of the map.", count=folds.max() + 1)
        problem = tr(
            "Nearly all features lie in one spot, so no block of the map can be held out. "
            "Correct any stray coordinates, or choose a township or county field."
        )
    if len(sample) - np.bincount(folds).max() < _FEWEST_TO_TRAIN:
        raise Refusal(problem)
    job.progress.log(choice)
    return folds


def _explained(sample: Sample, values: Floats, explanation: Explanation) -> Result:
    """What training and applying share. The map shows the leading predictor's contribution."""
    predicted = Field("predicted", tr("Predicted {field}", field=sample.target_title), values)
    contributions = shap_fields(sample, explanation)
    base = Field("shap_base", tr("Average prediction"), np.full(len(sample), explanation.base))
    ranked = [contributions[column] for column in explanation.ranking]
    maps = [replace(styles.diverging(field), tip=[predicted, field]) for field in ranked]
    names = np.array(sample.names, dtype=object)
    notes = [
        tr("The average stood in for {fields}", fields=listed(names[gaps])) if gaps.any() else ""
        for gaps in np.isnan(sample.X)
    ]
    return Result(
        sample=sample,
        fields=[predicted, *contributions, base],
        notes=notes,
        style=maps[0],
        views=maps[1:],
        values={"SHAP_FIELDS": FieldList(contributions)},
    )


def _importance(sample: Sample, study: Study) -> Sheet:
    order = study.explanation.ranking
    ranks, losses = study.bootstrap_ranks[:, order], study.shuffle_loss[:, order]
    fields = [
        Field("field", tr("Predictor"), [sample.names[column] for column in order]),
        Field("mean_shap", tr("Mean size of contribution"), study.explanation.importance[order]),
        Field("shuffle", tr("Rise in held-out RMSE when shuffled"), losses.mean(axis=0)),
        Field("folds_up", tr("Folds with a rise"), (losses > 0).sum(axis=0)),
    ]
    if len(ranks):
        fields += [
            Field("best_rank", tr("Best rank in refits"), ranks.min(axis=0)),
            Field("worst_rank", tr("Worst rank in refits"), ranks.max(axis=0)),
            Field("top_three", tr("In the top three (%)"), 100 * (ranks <= 3).mean(axis=0)),
        ]
    return Sheet.of(fields)


def _tuning(search: Search) -> Sheet:
    order = np.argsort(search.fold_rmse.mean(axis=1), kind="stable")
    tried, errors = [search.candidates[index] for index in order], search.fold_rmse[order]
    return Sheet.of(
        [
            Field("trees", tr("Trees"), [settings.trees for settings in tried]),
            Field("max_depth", tr("Depth (0: no limit)"), [settings.depth for settings in tried]),
            Field("min_leaf", tr("Leaf size"), [settings.leaf for settings in tried]),
            Field("share", tr("Share tried (0: square root)"), [float(s.share) for s in tried]),
            Field("rmse", tr("Mean RMSE"), errors.mean(axis=1)),
            Field("rmse_sd", tr("SD over folds"), errors.std(axis=1, ddof=1)),
            Field("chosen", tr("Chosen"), np.array([s == search.best for s in tried])),
        ]
    )
