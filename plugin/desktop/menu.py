"""The desktop's menu, and the offer to install the libraries."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices, QIcon
from qgis.PyQt.QtWidgets import QMenu, QPushButton

from ...processing_providers.framework.workflow import Workflow
from ...processing_providers.provider import PROVIDER_ID
from ..settlementlab.protocol.text import tr
from .about import RESOURCES, icon_path
from .runtime.environment import Environment, State
from .runtime.installer import DISK_MB, DOWNLOAD_MB


class Menu:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._offer: Any = None
        self._dialogs: list[Any] = []
        self._menu = QMenu("Settlement Lab", iface.pluginMenu())
        self._menu.setIcon(QIcon(icon_path("plugin")))
        algorithms = QgsApplication.processingRegistry().providerById(PROVIDER_ID).algorithms()
        workflows = [algorithm for algorithm in algorithms if isinstance(algorithm, Workflow)]
        by_name = {algorithm.name(): algorithm for algorithm in algorithms}

        for algorithm in (by_name["demodata"], *workflows):
            self._add_dialog(algorithm)
        self._menu.addSeparator()
        editing = self._menu.addMenu(tr("Open a workflow in the model designer"))
        for workflow in workflows:
            _add(editing, workflow.displayName(), partial(_design, str(workflow.path)))
        templates = QUrl.fromLocalFile(str(RESOURCES / "templates"))
        _add(self._menu, tr("Show the templates"), partial(QDesktopServices.openUrl, templates))
        self._add_dialog(by_name["setup"])
        iface.pluginMenu().addMenu(self._menu)
        self._offer_libraries()

    def remove(self) -> None:
        self._withdraw_offer()
        for dialog in filterfalse(sip.isdeleted, self._dialogs):
            dialog.close()
        self._iface.pluginMenu().removeAction(self._menu.menuAction())
        sip.delete(self._menu)

    def _add_dialog(self, algorithm: Any) -> None:
        action = _add(
            self._menu, algorithm.displayName() + "…", partial(self._open, algorithm.name())
        )
        action.setIcon(algorithm.icon())

    def _open(self, name: str) -> Any:
        from qgis import processing

        dialog = processing.createAlgorithmDialog(f"{PROVIDER_ID}:{name}")
        # Without a reference the dialog stays on screen, but its Run button does nothing.
        self._dialogs = [*filterfalse(sip.isdeleted, self._dialogs), dialog]
        dialog.show()
        return dialog

    def _offer_libraries(self) -> None:
        state = Environment.current().state
        if state is State.READY:
            return
        if state is State.OUTDATED:
            accept = tr("Update")
            text = tr(
                "This version needs newer libraries: a download of up to {download} MB.",
                download=DOWNLOAD_MB,
            )
        else:
            accept = tr("Install")
            text = tr(
                "The analysis libraries are needed: a download of about {download} MB, and "
                "{disk:,} MB on disk.",
                download=DOWNLOAD_MB,
                disk=DISK_MB,
            )
        self._offer = self._iface.messageBar().createMessage("Settlement Lab", text)
        for label, at_once in ((accept, True), (tr("Options…"), False)):
            button = QPushButton(label, self._offer)
            button.clicked.connect(partial(self._install, at_once))
            self._offer.layout().addWidget(button)
        self._iface.messageBar().pushWidget(self._offer, Qgis.MessageLevel.Info, 0)

    def _install(self, at_once: bool, *_: Any) -> None:
        self._withdraw_offer()
        dialog = self._open("setup")
        if at_once:
            dialog.runAlgorithm()

    def _withdraw_offer(self) -> None:
        # The bar deletes a message that the user has closed.
        if self._offer is not None and not sip.isdeleted(self._offer):
            self._iface.messageBar().popWidget(self._offer)
        self._offer = None


def _add(menu: QMenu, label: str, act: Callable[[], Any]) -> Any:
    action = menu.addAction(label)
    action.triggered.connect(lambda: act())
    return action


def _design(path: str) -> None:
    from processing.modeler.ModelerDialog import ModelerDialog

    model = QgsProcessingModelAlgorithm()
    model.fromFile(path)
    # With no file of its own, Save asks where to put the user's copy.
    model.setSourceFilePath("")
    designer = ModelerDialog.create(model)
    designer.update_model.connect(
        QgsApplication.processingRegistry().providerById("model").refreshAlgorithms
    )
    designer.show()
