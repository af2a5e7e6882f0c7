"""Asks a saved model, in the background, about a village with some of its values changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsMemoryProviderUtils,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...settlementlab.protocol.record import RunRecord
from ...settlementlab.protocol.text import listed, tr
from ..layers.records import records_of
from .content import plausible_types
from .county import QUIETLY
from .runs import Runs, Values, is_supported, result, shown, signed, values_of

_ALGORITHM = "settlementlab:applymodel"


@dataclass(frozen=True)
class Question:
    runs: Runs
    record: RunRecord
    model: Path
    village: QgsFeature
    crs: QgsCoordinateReferenceSystem
    changes: Mapping[str, str]
    """What the user typed, by field."""

    def layer(self) -> QgsVectorLayer:
        """The village as it is and as changed, in text: the engine reads what was typed."""
        values, inputs = values_of(self.village), dict(self.runs.predictors(self.record))
        if exposure := self.record.input("exposure"):
            inputs[self.record.settings["exposure"]] = exposure
        fields, geometry = QgsFields(), self.village.geometry()
        for name in inputs:
            fields.append(QgsField(name, QMetaType.Type.QString))
        title = tr("What if")
        layer = QgsMemoryProviderUtils.createMemoryLayer(
            title, fields, geometry.wkbType(), self.crs
        )
        for version in (values, {**values, **self.changes}):
            feature = QgsFeature(fields)
            cells = (version[field] for field in inputs.values())
            feature.setAttributes([None if cell is None else str(cell) for cell in cells])
            feature.setGeometry(geometry)
            layer.dataProvider().addFeature(feature)
        return layer


class WhatIf:
    """One question at a time. Of those that come in meanwhile, only the last is answered."""

    def __init__(self, answer: Callable[[list[str]], None]) -> None:
        self._answer = answer
        self._wanted: Question | None = None
        self._running: tuple[Any, ...] = ()

    def ask(self, question: Question | None) -> None:
        """None withdraws the last question."""
        self._wanted = question
        if question is None or self._running:
            return
        algorithm = QgsApplication.processingRegistry().algorithmById(_ALGORITHM)
        context, feedback, layer = QgsProcessingContext(), _Errors(), question.layer()
        given = {"INPUT": layer, "MODEL": str(question.model), "OUTPUT": "TEMPORARY_OUTPUT"}
        task = QgsProcessingAlgRunnerTask(algorithm, given, context, feedback, QUIETLY)
        # The task owns none of these.
        self._running = task, question, context, feedback, layer
        task.executed.connect(self._finish)
        QgsApplication.taskManager().addTask(task)

    def stop(self) -> None:
        self._wanted = None
        if self._running:
            stop_task(self._running[0], self._running[0].executed)
            self._running = ()

    def _finish(self, succeeded: bool, results: Mapping[str, Any]) -> None:
        (_, question, context, feedback, _), self._running = self._running, ()
        if self._wanted is None or question is not self._wanted:
            self.ask(self._wanted)
        elif succeeded:
            self._answer(_sentences(question, context.getMapLayer(results["OUTPUT"])))
        else:
            self._answer(feedback.errors[:1])


def stop_task(task: Any, *signals: Any) -> None:
    """Cancels a task, and sees it out: its code and what it uses are about to go."""
    for signal in signals:
        signal.disconnect()
    task.cancel()
    task.waitForFinished(10_000)


class _Errors(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)


def _sentences(question: Question, output: QgsVectorLayer) -> list[str]:
    applied = records_of(output)[-1]
    before, after = map(values_of, output.getFeatures())
    sentences = _outcome(applied, before, after)
    if not sentences:
        return [after.get("note") or tr("No result")]
    fields = question.runs.predictors(question.record)
    changed = [name for name, field in fields.items() if field in question.changes]
    if doubtful := [name for name in changed if not is_supported(question.record, name)]:
        titles = listed(question.runs.titles[fields[name]] for name in doubtful)
        sentences.append(
            tr("Do not read this as an effect: {fields} has no support in the data.", fields=titles)
        )
    if result(applied, "outside", after):
        sentences.append(tr("These values lie outside those that the model learned from."))
    return sentences


def _outcome(applied: RunRecord, before: Values, after: Values) -> list[str]:
    def both(role: str) -> list[Any]:
        return [result(applied, role, values) for values in (before, after)]

    (was, now), (old, new) = both("class_pred"), both("class_conf")
    if None not in (was, now):
        facts = {"now": now, "new": min(new, 0.99), "was": was, "old": min(old, 0.99)}
        first = tr(
            "Predicted type: {now} ({new:.0%}). Without the change: {was} ({old:.0%}).", **facts
        )
        return [first, *plausible_types(applied, after)]
    old, new = both("predicted" if "predicted" in applied.results else "index")
    if old is None or new is None:
        return []
    change = {"new": shown(new), "old": shown(old), "change": signed(new - old)}
    sentences = [tr("The model now gives {new}, against {old} ({change}).", **change)]
    low, high = both("predicted_low")[1], both("predicted_high")[1]
    if low is not None:
        sentences.append(tr("90% interval: {low} to {high}.", low=shown(low), high=shown(high)))
    return sentences
