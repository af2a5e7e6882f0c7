"""The plugin object: registers the provider, and on the desktop adds the menu."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from ...processing_providers.provider import PROVIDER_ID, SettlementLabProvider
from . import language, scheduler_setting
from .runtime.launch import warm_up
from .runtime.workers import POOL


class SettlementLabPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._menu: Any = None
        self._provider: SettlementLabProvider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            _warm_up_for_command()
            language.follow_qgis()
            self._provider = SettlementLabProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()

    def initGui(self) -> None:
        from .menu import Menu

        self.initProcessing()
        self._menu = Menu(self._iface)
        scheduler_setting.show_setting(self._provider)

    def unload(self) -> None:
        POOL.dismiss()
        if self._menu is not None:
            scheduler_setting.hide_setting()
            self._menu.remove()
            self._menu = None
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None


def _warm_up_for_command() -> None:
    """`qgis_process run` takes a second more to start, in which the worker can load."""
    arguments = QgsApplication.arguments()
    if QgsApplication.platform() == "qgis_process" and "run" in arguments:
        for argument in arguments:
            provider, _, algorithm = argument.partition(":")
            if provider == PROVIDER_ID and algorithm != "setup":
                warm_up(algorithm)
