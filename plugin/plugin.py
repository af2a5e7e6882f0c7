"""The plugin object: registers the provider, and on the desktop adds the menu."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from ..processing_providers.provider import SettlementLabProvider
from . import language


class SettlementLabPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: SettlementLabProvider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            language.follow_qgis()
            self._provider = SettlementLabProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
