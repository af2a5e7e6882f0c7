"""A shipped .model3 file as an algorithm of the provider."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
)
from qgis.PyQt.QtGui import QIcon

from ...plugin.about import icon_path
from ...plugin.text import tr
from .declaration import Group


class Workflow(QgsProcessingModelAlgorithm):
    """A model's id is its title; this one goes by its file's name, and speaks QGIS's language."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        if not self.fromFile(str(path)):
            raise ValueError(f"Not a Processing model: {path}")
        self._title = tr(super().name())
        self.setHelpContent({key: tr(text) for key, text in self.helpContent().items()})
        for definition in self.parameterDefinitions():
            definition.setDescription(tr(definition.description()))
            definition.setHelp(tr(definition.help()))
            if definition.type() == "enum":
                definition.setOptions([tr(option) for option in definition.options()])

    def createInstance(self) -> Workflow:
        return Workflow(self.path)

    def name(self) -> str:
        return self.path.stem

    def displayName(self) -> str:
        return self._title

    def group(self) -> str:
        return Group.WORKFLOWS.title

    def groupId(self) -> str:
        return Group.WORKFLOWS.value

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path(self.groupId())

    def tags(self) -> list[str]:
        return [tag.strip() for tag in self.helpContent()["TAGS"].replace("，", ",").split(",")]

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        """Group the results, with the first declared output on top."""
        order = [definition.name() for definition in self.destinationParameterDefinitions()]
        for destination, loading in context.layersToLoadOnCompletion().items():
            details = context.layerToLoadOnCompletionDetails(destination)
            details.groupName = details.groupName or self._title
            if loading.outputName in order:
                details.layerSortKey = -order.index(loading.outputName)
        return {}
