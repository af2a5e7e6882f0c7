"""The dock panel. It follows the active result layer, and fills the card for the chosen village."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsFeature, QgsPointXY, QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QPdfWriter
from qgis.PyQt.QtPrintSupport import QPrintDialog, QPrinter
from qgis.PyQt.QtWidgets import QFileDialog

from ...settlementlab.protocol.record import RunRecord
from ...settlementlab.protocol.text import tr
from .content import Card, make_card
from .county import County, Reading
from .page import paper_text, print_pages
from .picking import Picker
from .runs import Runs, model_path, values_of
from .view import CardView
from .what_if import Question, WhatIf, stop_task

_WIDTH = 430
_AFTER_EDITS = 300  # Milliseconds.


class CardPanel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Village card"), iface.mainWindow())
        self.setObjectName("SettlementLabVillageCard")
        self._iface, self.view = iface, CardView()
        self.setWidget(self.view)
        self._layer: QgsVectorLayer | None = None
        self._runs: Runs | None = None
        self._county: County | None = None
        self._village: QgsFeature | None = None
        self._model: tuple[RunRecord, Path] | None = None
        self.card: Card | None = None
        self._outcome: list[str] = []
        self._readings: list[Reading] = []
        self._awaited: Reading | None = None
        self._what_if = WhatIf(self._answer)
        self._picker = Picker(iface.mapCanvas(), self._pick)
        self._picker.setAction(self.view.pick)
        self._reread = QTimer(self)
        self._reread.setSingleShot(True)
        self._reread.setInterval(_AFTER_EDITS)

        self._reread.timeout.connect(self._read)
        self.view.pick.triggered.connect(self._start_picking)
        self.view.search.returnPressed.connect(self._search)
        self.view.search.completer().activated[str].connect(self._search)
        self.view.changed.connect(self._try_changes)
        self.view.print.triggered.connect(self._print)
        self.view.save.triggered.connect(self._save)
        self.closed.connect(self._rest)
        self.opened.connect(self._follow)
        iface.currentLayerChanged.connect(self._follow)
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        iface.mainWindow().resizeDocks([self], [_WIDTH], Qt.Orientation.Horizontal)

    def open(self) -> None:
        self.setUserVisible(True)
        self._follow()
        self._start_picking()

    def remove(self) -> None:
        self._iface.currentLayerChanged.disconnect(self._follow)
        self.blockSignals(True)
        self._use(None, None)
        self._what_if.stop()
        for reading in self._readings:
            stop_task(reading, reading.taskCompleted, reading.taskTerminated)
        self._picker.remove()
        self._iface.removeDockWidget(self)
        sip.delete(self)

    def _start_picking(self) -> None:
        self._iface.mapCanvas().setMapTool(self._picker)
        self.view.pick.setChecked(True)

    def _rest(self) -> None:
        self._iface.mapCanvas().unsetMapTool(self._picker)
        self._use(None, None)

    def _result_layers(self) -> Iterator[tuple[QgsVectorLayer, Runs]]:
        """The active one, then those on the map from the top down."""
        for layer in dict.fromkeys([self._iface.activeLayer(), *self._iface.mapCanvas().layers()]):
            runs = self._runs if layer is self._layer else Runs.of(layer)
            if runs:
                yield layer, runs

    def _follow(self) -> None:
        if not self.isHidden():
            self._use(*next(self._result_layers(), (None, None)))

    def _use(self, layer: QgsVectorLayer | None, runs: Runs | None) -> None:
        if layer is None or layer is not self._layer:
            for signal, slot in self._watched():
                signal.disconnect(slot)
            self._layer, self._runs, self._village = layer, runs, None
            for signal, slot in self._watched():
                signal.connect(slot)
            self._read()

    def _watched(self) -> list[tuple[Any, Any]]:
        layer = self._layer
        if layer is None or sip.isdeleted(layer):
            return []
        edits = (layer.dataChanged, layer.layerModified, layer.afterRollBack, layer.updatedFields)
        return [(layer.willBeDeleted, self._forget), *((edit, self._outdate) for edit in edits)]

    def _forget(self) -> None:
        self._use(None, None)

    def _outdate(self) -> None:
        self._county = self._awaited = None
        for reading in self._readings:
            reading.cancel()
        self._reread.start()

    def _read(self) -> None:
        self._outdate()
        self._reread.stop()
        self.view.names.setStringList([])
        self._runs = Runs.of(self._layer)
        if self._layer is not None and self._runs:
            reading = Reading(self._layer, self._runs)
            self._readings.append(reading)
            for signal in (reading.taskCompleted, reading.taskTerminated):
                signal.connect(partial(self._take, reading))
            self._awaited = reading
            QgsApplication.taskManager().addTask(reading)
        self._show(self._village)

    def _take(self, reading: Reading) -> None:
        self._readings.remove(reading)
        if reading is self._awaited and reading.county and self._layer is not None:
            self._county = reading.county
            self.view.names.setStringList(list(reading.county.names))
            village = None if self._village is None else self._layer.getFeature(self._village.id())
            self._show(village)

    def _pick(self, point: QgsPointXY) -> None:
        for layer, runs in self._result_layers():
            village = self._picker.village_at(layer, point) if layer.isSpatial() else None
            if village is not None:
                self._use(layer, runs)
                self.view.search.clear()
                self._show(village)
                return

    def _search(self, chosen: str = "") -> None:
        text = (chosen or self.view.search.text()).strip().casefold()
        if not text or self._county is None or self._layer is None:
            return
        names = [name for name in self._county.names if text in name.casefold()]
        if not names:
            self._show(None)
            self.view.tell(tr("No village has “{text}” in its name or code.", text=text))
            return
        # "Village 1" is not "Village 10".
        whole = (name for name in names if text in (name.casefold(), *name.casefold().split(" · ")))
        village = self._layer.getFeature(self._county.names[next(whole, names[0])])
        self._picker.bring_into_view(self._layer, village)
        self._show(village)

    def _show(self, village: QgsFeature | None) -> None:
        layer, runs, county = self._layer, self._runs, self._county
        if county and village is not None and village.id() not in county.rows:
            village = None
        self._village, self.card, self._outcome = village, None, []
        self._what_if.ask(None)
        self._picker.outline(layer, village)
        if layer is None or runs is None:
            self.view.tell(tr("Select a layer of Settlement Lab's results, and click a village."))
        elif village is None:
            self.view.tell(
                tr("Click a village of “{layer}”, or search for it.", layer=layer.name())
            )
        elif county is None:
            self.view.tell(tr("Reading the layer…"))
        else:
            self.card = make_card(runs, values_of(village), county, village.id())
            saved = ((record, model_path(record, layer)) for record in runs.records)
            self._model = next(((record, path) for record, path in saved if path), None)
            self.view.fill(
                self.card, runs.predictors(self._model[0]).values() if self._model else ()
            )
            self._invite()

    def _invite(self) -> None:
        if self._model:
            self.view.say([tr("Type a value under “What if” to see the model's new prediction.")])
        elif self._runs and self._runs.having("predicted", "class_pred"):
            self.view.say(
                [tr("To try other values here, save the model when you run the analysis.")]
            )
        else:
            self.view.say([])

    def _try_changes(self) -> None:
        self._outcome, changes = [], self.view.changes()
        if changes and self._runs and self._model and self._layer is not None:
            self.view.say([tr("Asking the model…")])
            self._what_if.ask(
                Question(self._runs, *self._model, self._village, self._layer.crs(), changes)
            )
        else:
            self._what_if.ask(None)
            self._invite()

    def _answer(self, sentences: list[str]) -> None:
        self._outcome = sentences
        self.view.say(sentences)

    def _paper(self) -> str:
        assert self.card and self._layer is not None  # nosec B101
        return paper_text(self.card, self.view.changes(), self._outcome, self._layer.name())

    def _print(self) -> None:
        text, printer = self._paper(), QPrinter()
        if QPrintDialog(printer, self).exec():
            self._put_on_paper(text, printer)

    def _save(self) -> None:
        text, folder = self._paper(), Path(QgsProject.instance().homePath() or Path.home())
        name = "".join(c if c.isalnum() else " " for c in self.card.name) if self.card else ""
        title, suggestion = tr("Save the card as PDF…"), str(folder / f"{name}.pdf")
        path = QFileDialog.getSaveFileName(self, title, suggestion, "PDF (*.pdf)")[0]
        if path:
            self._put_on_paper(text, QPdfWriter(path if Path(path).suffix else f"{path}.pdf"))

    def _put_on_paper(self, text: str, device: Any) -> None:
        if not print_pages([text], device):
            message = tr("The card could not be written. Close the file if it is open elsewhere.")
            self._iface.messageBar().pushWarning("Settlement Lab", message)
