"""Classify settlements: learn the types from the labelled villages, and give one to the rest."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.fields import Field, FieldList
from ...data.job import Job
from ...data.model_file import Model
from ...data.predictors import check_some_vary
from ...data.sample import Sample, take_sample
from ...protocol.errors import Refusal
from ...protocol.text import listed, tr
from ...report.sheet import Sheet
from ...stats.arrays import Ints, Objects
from ...stats.folds import block_folds, group_folds, stratified_folds
from ..result import Result
from . import storage
from .balancing import Balancing
from .class_fields import Wording, class_style, doubts, prediction_fields, shap_sheet
from .class_scores import model_titles, scores_sheet
from .classifier import Classified, affordable_walks, classify, disputed, train
from .ensemble import Recipe
from .learners import SVM_ROWS
from .settings import ClassifySettings
from .validation import Validation, split_ninety_ten, validate

if TYPE_CHECKING:
    from ...report.document import Report

FEWEST_LABELLED = 12
MOST_CLASSES = 20
_SMALL_CLASS = 10


def run(job: Job[ClassifySettings]) -> Result:
    progress = job.progress
    # Sorted, so that the order in which the fields were ticked changes nothing.
    sample = take_sample(
        job,
        job.settings.predictors,
        target="label",
        located=job.settings.validation == "spatial",
        gaps=True,
        categories=True,
        unlabelled=True,
        minimum=FEWEST_LABELLED,
    )
    labelled = sample.classes.codes >= 0
    X, y = sample.X[labelled], sample.classes.codes[labelled]
    _check_classes(job, sample, y)
    check_some_vary(X, sample.names, progress)
    recipe = Recipe(
        job.settings.preset == "paper",
        Balancing(job.settings.balancing),
        job.settings.members,
        job.settings.seed,
    )
    walk_count = job.settings.shap_walks or affordable_walks(*sample.X.shape)

    folds, fold_text = _folds(job, sample, y)
    progress.log(fold_text)
    stage = progress.part(0.02, 0.35, tr("Comparing seven models"))
    validation = validate(X, y, sample.categorical, folds, recipe=recipe, progress=stage)
    _log_choices(job, validation, walk_count)
    stage = progress.part(0.35, 0.4, tr("Fitting the final model"))
    model = train(
        X, y, sample.categorical, validation, recipe=recipe, walk_count=walk_count, progress=stage
    )
    result = classify(model, sample.X, progress.part(0.4, 1, tr("Finding the reasons (SHAP)")))

    wording = Wording.learn(sample)
    why = _review_reasons(sample, result, validation, wording)
    fields = prediction_fields(sample, result, wording, why)
    final = np.where(labelled, sample.classes.codes, result.predicted)
    held_out = np.full(len(sample), -1)
    held_out[labelled] = validation.held_out.argmax(axis=1)
    final_field = Field("class_final", tr("Type"), wording.labels(final))
    cv_field = Field("class_cv", tr("Held-out prediction"), wording.labels(held_out))

    def report() -> "Report":
        from .report import Outcome, classification_report

        ids = job.input.ids[sample.rows]
        outcome = Outcome(sample, ids, result, wording, why, validation, fold_text)
        return classification_report(outcome)

    return Result(
        report=report,
        sample=sample,
        fields=[final_field, *fields.values(), cv_field],
        style=class_style(final_field, fields, wording),
        values={
            "CV_ACCURACY": validation.ensemble.accuracy.value,
            "CV_MACRO_F1": validation.ensemble.macro.f1.value,
            "REVIEW_COUNT": int((why != "").sum()),
            "CLASS_FIELD": FieldList([final_field]),
        },
        sheets={
            "SCORES": scores_sheet(validation, wording.class_names),
            **_shap_values(job, sample, result, wording),
        },
        model=lambda: Model({**storage.to_state(model), "wording": vars(wording)}, gaps=True),
    )


def apply(job: Job[object], sample: Sample, state: Mapping[str, Any]) -> Result:
    wording = Wording(**state["wording"])
    result = classify(storage.from_state(state), sample.X, job.progress)
    fields = prediction_fields(sample, result, wording, doubts(result))
    return Result(
        sample=sample,
        fields=list(fields.values()),
        style=class_style(fields["class_pred"], fields, wording),
        sheets=_shap_values(job, sample, result, wording),
    )


def _shap_values(
    job: Job[object], sample: Sample, result: Classified, wording: Wording
) -> dict[str, Sheet]:
    if not job.wants("SHAP_VALUES"):
        return {}
    return {"SHAP_VALUES": shap_sheet(sample, job.input.ids, result, wording)}


def _check_classes(job: Job[ClassifySettings], sample: Sample, y: Ints) -> None:
    sizes = np.bincount(y)
    if len(sizes) > MOST_CLASSES or 3 * len(sizes) > len(y):
        raise Refusal(
            tr(
                "Field “{field}” has {count} classes among {labelled} labelled villages. The "
                "limit is {limit}, with 3 villages a class on average. Merge classes, or choose "
                "the field that holds the type.",
                field=sample.target,
                count=len(sizes),
                labelled=len(y),
                limit=MOST_CLASSES,
            )
        )
    if np.count_nonzero(sizes >= 2) < 2:
        raise Refusal(
            tr(
                "Field “{field}” needs at least 2 classes with 2 or more villages each. "
                "Label more villages.",
                field=sample.target,
            )
        )
    for label in np.flatnonzero(sizes < _SMALL_CLASS):
        job.progress.warn(
            tr(
                "Class “{name}” has too few labelled villages ({count}) to be learned or scored "
                "reliably. Check its spelling, or label at least {enough}.",
                name=sample.classes.names[label],
                count=sizes[label],
                enough=_SMALL_CLASS,
            )
        )


def _folds(job: Job[ClassifySettings], sample: Sample, y: Ints) -> tuple[Ints, str]:
    labelled = sample.classes.codes >= 0
    count, seed = min(job.settings.fold_count, len(y) // 2), job.settings.seed
    if job.settings.validation == "split":
        text = tr("Scores come from a stratified 10% test set; members were chosen on the rest.")
        return split_ninety_ten(y, count, seed), text
    if job.settings.validation == "spatial":
        folds = block_folds(sample.xy[labelled], count, seed)
        return folds, tr("Scores come from {count} spatial blocks.", count=len(np.unique(folds)))
    if sample.groups is None:
        text = tr("Scores come from {count} stratified folds.", count=count)
        return stratified_folds(y, count, seed), text
    folds = group_folds(sample.groups.codes[labelled], count)
    if folds.max() == 0:
        raise Refusal(
            tr(
                "All labelled villages share one “{field}”, and group folds need at least 2. "
                "Leave the group field empty.",
                field=job.settings.group,
            )
        )
    text = tr(
        "Scores come from {count} folds of whole “{field}” groups.",
        count=folds.max() + 1,
        field=job.settings.group,
    )
    return folds, text


def _log_choices(job: Job[ClassifySettings], validation: Validation, walk_count: int) -> None:
    titles = model_titles()
    members = listed(f"{titles[n]} ({weight:.2f})" for n, weight in validation.weights.items())
    job.progress.log(tr("Members of the ensemble, with their weights: {members}.", members=members))
    if len(validation.held_out) > SVM_ROWS:
        job.progress.log(tr("The SVM learns from a sample of up to {rows} rows.", rows=SVM_ROWS))
    job.progress.log(
        tr("SHAP values are estimated from {count} walks for each village.", count=walk_count)
    )
    if not validation.beats_chance:
        job.progress.warn(
            tr("The test does not show the model to be better than chance. Do not rely on it.")
        )


def _review_reasons(
    sample: Sample, result: Classified, validation: Validation, wording: Wording
) -> Objects:
    """A labelled feature has its type already: only a confident dispute is worth a visit."""
    why = doubts(result)
    labelled = np.flatnonzero(sample.classes.codes >= 0)
    why[labelled] = ""
    for row in np.flatnonzero(disputed(validation.held_out, sample.classes.codes[labelled])):
        name = wording.class_names[validation.held_out[row].argmax()]
        why[labelled[row]] = tr("Label disputed: it looks like “{name}”", name=name)
    return why
