"""The provider. Each other module here declares the algorithm of its own name."""

from __future__ import annotations

import pkgutil
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..plugin.desktop.about import RESOURCES, icon_path, version
from .framework.algorithm import WorkerAlgorithm
from .framework.workflow import Workflow

PROVIDER_ID = "settlementlab"


class SettlementLabProvider(QgsProcessingProvider):
    def id(self) -> str:
        return PROVIDER_ID

    def name(self) -> str:
        return "Settlement Lab"

    def versionInfo(self) -> str:
        return version()

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path("plugin")

    def loadAlgorithms(self) -> None:
        for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
            # Not `importlib`: QGIS unloads only the modules that came through `__import__`.
            module = __import__(f"{__package__}.{found.name}", fromlist=["declare"])
            if hasattr(module, "declare"):
                self.addAlgorithm(getattr(module, "Algorithm", WorkerAlgorithm)(module.declare()))
        # A model finds its steps through the registry, so it loads on the refresh after joining.
        if QgsApplication.processingRegistry().providerById(PROVIDER_ID) is None:
            return
        for path in sorted((RESOURCES / "workflows").glob("*.model3")):
            self.addAlgorithm(Workflow(path))
