from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...data.fields import Field, FieldList
from ...data.job import Job
from ...data.model_file import Model
from ...data.predictors import check_some_vary
from ...data.sample import Sample, take_sample
from ...protocol.text import tr
from ...report import styles
from ...report.document import Report
from ...report.formatting import number
from ...stats.arrays import Floats
from ...stats.progress import Progress
from ...stats.scores import WEAKEST_R2, score
from ..result import Result, shap_fields
from .anchored import AnchoredModel
from .local_explanation import LocalExplanation
from .per_feature import PerFeatureModel
from .rows import Places, Rows
from .settings import GwxgboostSettings
from .study import FEWEST_ROWS, Study, plan_search, require_few_places, run_study


def run(job: Job[GwxgboostSettings]) -> Result:
    sample = take_sample(
        job,
        job.settings.predictors,
        target="number",
        gaps=True,
        categories=True,
        minimum=FEWEST_ROWS,
    )
    _check_predictors(sample, job.progress)
    method, seed = job.settings.method, job.settings.seed
    given = {
        "bandwidth": job.settings.bandwidth,
        "depth": job.settings.max_depth,
        "trees": job.settings.trees,
    }
    search = plan_search(method, len(sample), seed=seed, **given)
    rows = Rows(_steady(sample.xy), sample.X, sample.categorical, sample.y)
    studied = 0.4 if job.wants("REPORT") else 1.0
    study = run_study(rows, method, search, seed=seed, progress=job.progress.part(0, studied))
    cv_r2 = score(sample.y, study.held_out).r2
    _log_choices(study, cv_r2, job.progress)

    result = _explained(sample, study.explanation)
    predicted, *explaining = result.fields
    held_out = Field("predicted_cv", tr("Held-out prediction"), study.held_out)
    residual = Field("residual", tr("Observed minus predicted"), sample.y - predicted.values)

    def report() -> Report:
        from .comparison import compare
        from .report import boosting_report

        comparing = job.progress.part(studied, 1, tr("Comparing with simpler models"))
        comparison = compare(study, seed=seed, progress=comparing)
        return boosting_report(sample, study, comparison, result.views, seed)

    return replace(
        result,
        report=report,
        fields=[predicted, held_out, residual, *explaining],
        values={**result.values, "CV_R2": cv_r2, "BANDWIDTH": study.bandwidth},
        model=lambda: Model({"method": method, **study.model.to_state()}, located=True, gaps=True),
    )


def apply(job: Job[object], sample: Sample, state: Mapping[str, Any]) -> Result:
    model: AnchoredModel | PerFeatureModel
    if state["method"] == "anchored":
        model = AnchoredModel.restore(state)
    else:
        require_few_places(len(sample))
        model = PerFeatureModel.restore(state)
    places = Places(_steady(sample.xy), sample.X, sample.categorical)
    return _explained(sample, model.explain(places, job.progress))


def _steady(xy: Floats) -> Floats:
    """To the centimetre, so that the rounding errors of a projection cannot tip a split."""
    return np.round(xy, 2)


def _explained(sample: Sample, explanation: LocalExplanation) -> Result:
    """The fields and maps that need no observed outcome. The prediction comes first."""
    target, factors = sample.target_title, explanation.factors
    predicted = Field("predicted", tr("Predicted: {field}", field=target), explanation.predicted)
    shap = shap_fields(sample, factors)
    location = Field("shap_location", tr("Contribution of the place"), explanation.location)
    base = Field("shap_base", tr("Baseline"), np.full(len(sample), factors.base))
    names = np.array([*sample.names, None], dtype=object)
    top_driver = Field("top_driver", tr("Leading factor"), names[explanation.leaders])

    shares = explanation.leading_shares
    style = styles.categorical(
        top_driver,
        tr("Leading factor for {field}", field=target),
        levels=names[np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]].tolist(),
        labels=dict(zip(sample.names, sample.titles, strict=True)),
    )
    mapped = [(shap[column], sample.titles[column]) for column in factors.ranking]
    views = [
        styles.diverging(field, tr("{factor}: contribution to {field}", factor=name, field=target))
        for field, name in (*mapped, (location, tr("The place itself")))
    ]
    return Result(
        sample=sample,
        fields=[predicted, *shap, location, base, top_driver],
        style=replace(style, tip=[top_driver, predicted]),
        views=views,
        values={"SHAP_FIELDS": FieldList(shap)},
    )


def _check_predictors(sample: Sample, progress: Progress) -> None:
    """Trees cope with constant and repeated predictors, but their SHAP maps would mislead."""
    check_some_vary(sample.X, sample.names, progress)
    first_with_order: dict[bytes, str] = {}
    for name, values in zip(sample.names, sample.X.T, strict=True):
        distinct, ranks = np.unique(values, return_inverse=True)
        if (
            len(distinct) > 1
            and (twin := first_with_order.setdefault(ranks.tobytes(), name)) != name
        ):
            progress.warn(
                tr(
                    "Field “{field}” repeats “{other}”, so the two share one contribution at "
                    "random. Leave one out.",
                    field=name,
                    other=twin,
                )
            )


def _log_choices(study: Study, cv_r2: float, progress: Progress) -> None:
    best = study.tuning.best
    progress.log(
        tr(
            "Bandwidth: {bandwidth} neighbours. Each local model has {trees} trees of depth "
            "{depth}. Settings tried: {count}.",
            bandwidth=study.bandwidth,
            trees=best.trees,
            depth=best.depth,
            count=len(study.tuning.grid),
        )
    )
    if isinstance(study.model, AnchoredModel):
        progress.log(
            tr(
                "The global model has {trees} trees of one split. Local models: {anchors}.",
                trees=study.model.overall.booster.num_boosted_rounds(),
                anchors=len(study.model.anchors),
            )
        )
    if cv_r2 < WEAKEST_R2:
        progress.warn(
            tr(
                "The held-out R² is {r2}: the model predicts little or no better than the mean. "
                "Do not rely on its SHAP maps.",
                r2=number(cv_r2, 2),
            )
        )
