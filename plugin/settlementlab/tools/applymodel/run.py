"""Prepares a layer for a saved model. The task module that saved it has the `apply` function."""

import importlib
from dataclasses import replace

import numpy as np

from ...data.fields import Field, FieldList
from ...data.ground import Ground, choose_ground
from ...data.job import Job
from ...data.model_file import SavedModel, damaged_model, read_model
from ...data.model_state import DamagedState
from ...data.predictors import Predictor, as_column
from ...data.sample import Sample, select_rows
from ...protocol.errors import Refusal
from ...protocol.text import listed, tr
from ...report.document import Report
from ...report.styles import Mark
from ...stats.arrays import Bools, Floats
from ..analysis import algorithm_ids
from ..result import Result
from .settings import ApplyModelSettings


def run(job: Job[ApplyModelSettings]) -> Result:
    model = read_model(job.settings.model.content, job.settings.model.name)
    known = model.algorithm in algorithm_ids()
    saver = importlib.import_module(f"..{model.algorithm}.run", __package__) if known else None
    if saver is None or not hasattr(saver, "apply"):
        raise damaged_model(job.settings.model.name)
    if model.ground:
        # Choosing the layer's own plane is what checks its CRS against its coordinates.
        choose_ground(job.input, job.progress)
        trained = Ground(model.ground["crs"], model.ground["metres_per_unit"])
        job = replace(job, plane=trained)
    read = [_read(job, predictor) for predictor in model.predictors]
    columns = [(predictor, values) for predictor, values, _ in read]
    sample = select_rows(job, columns, located=bool(model.ground), gaps=model.gaps)
    if not len(sample):
        raise Refusal(tr("No feature has values for the model's predictors. Fill them in."))
    sample = replace(sample, target=model.target, target_title=model.target)
    try:
        result: Result = saver.apply(job, sample, model.state)
    except DamagedState as error:
        # Only a state that was edited, and given a new checksum, gets this far.
        raise damaged_model(job.settings.model.name) from error

    unseen = np.column_stack([new_labels for *_, new_labels in read])[sample.rows]
    beyond = (model.lowest > sample.X) | (model.highest < sample.X) | unseen
    notes = _notes(sample, model, beyond)
    outside = Field("outside", tr("Outside the training range"), np.array(notes) != "")
    if len(result.notes):
        notes = ["; ".join(filter(None, pair)) for pair in zip(result.notes, notes, strict=True)]
    style = result.style
    if style and not style.flagged:
        style = replace(style, flagged=Mark(outside, 1, outside.alias))
    wanted = {f"shap_{name}" for name in sample.names}
    shap = FieldList([field for field in result.fields if field.name in wanted])

    def report() -> Report:
        from .report import applied_model_report

        return applied_model_report(model, sample, beyond, int(np.sum(outside.values)))

    return replace(
        result,
        report=report,
        sample=sample,
        fields=[*result.fields, outside],
        notes=notes,
        style=style,
        values={"OUTSIDE": int(np.sum(outside.values)), "SHAP_FIELDS": shap},
    )


def _read(job: Job[ApplyModelSettings], predictor: Predictor) -> tuple[Predictor, Floats, Bools]:
    """The column as the model knows it, and where it has a label that the model never saw."""
    table = job.input
    spelled = {name.strip().casefold(): name for name in table.aliases}
    exact = predictor.name in table.aliases
    name = predictor.name if exact else spelled.get(predictor.name.strip().casefold())
    if name is None:
        raise Refusal(
            tr(
                "The model needs the field “{field}”, which layer “{layer}” lacks. Add it, or "
                "rename the field that holds it.",
                field=predictor.name,
                layer=table.name,
            )
        )
    predictor = replace(predictor, alias=table.aliases[name])
    if predictor.levels is None:
        return predictor, table.numbers(name), np.zeros(len(table), dtype=bool)
    labels = table.labels(name)
    known = labels.recode(predictor.levels)
    return predictor, as_column(known), (known.codes < 0) & (labels.codes >= 0)


def _notes(sample: Sample, model: SavedModel, beyond: Bools) -> list[str]:
    names = np.array(sample.names, dtype=object)
    far = np.zeros(len(sample), dtype=bool)
    if model.ground:
        west, south, east, north = model.ground["extent"]
        # A millimetre's grace, for coordinates that have been through another CRS.
        far[:] = ((sample.xy + 1e-3 < (west, south)) | (sample.xy - 1e-3 > (east, north))).any(1)
    notes = []
    for row, is_far in zip(beyond, far, strict=True):
        causes = [*names[row], *([tr("location")] if is_far else [])]
        text = tr("Outside the training range: {fields}", fields=listed(causes))
        notes.append(text if causes else "")
    return notes
