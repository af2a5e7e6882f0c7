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

from ...plugin.desktop.about import icon_path
from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.text import tr
from .algorithm import split_tags
from .declaration import Group
from .destinations import plan_destinations


class Workflow(QgsProcessingModelAlgorithm):
    """A model's id is its title; this one goes by its file's name, and speaks QGIS's language."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        if not self.fromFile(str(path)):
            raise ValueError(f"Not a Processing model: {path}")
        self._title = tr(super().name())
        self.setHelpContent({key: tr(text) for key, text in self.helpContent().items()})
        self._name_outputs()
        for definition in self.parameterDefinitions():
            definition.setDescription(tr(definition.description()))
            definition.setHelp(tr(definition.help()))
            if definition.type() == "enum":
                definition.setOptions([tr(option) for option in definition.options()])

    def _name_outputs(self) -> None:
        """QGIS derives the names from the labels, and the order from the steps' ids."""
        named = []
        unnamed = {d.description(): d for d in self.destinationParameterDefinitions()}
        for output in self.orderedOutputs():
            definition = unnamed[output.name()].clone()
            self.removeParameter(definition.name())
            name = self.helpContent()[f"NAME {output.childId()}:{output.childOutputName()}"]
            definition.setName(name)
            definition.setDescription(tr(output.name()))
            definition.setCreateByDefault(name != "MODEL")
            named.append(definition)
        for definition in named:
            self.addParameter(definition)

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
        return split_tags(self.helpContent()["TAGS"])

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        try:
            # A late step knows only its own input, and would overwrite the model's.
            plan_destinations(self, parameters, context)
        except Refusal as refusal:
            return False, str(refusal)
        accepted, problem = super().checkParameterValues(parameters, context)
        return accepted, problem

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        """Names the loaded layers in QGIS's language, with the first declared output on top."""
        labels = [output.name() for output in self.orderedOutputs()]
        for destination in context.layersToLoadOnCompletion():
            details = context.layerToLoadOnCompletionDetails(destination)
            if details.name in labels:
                details.layerSortKey = len(labels) - labels.index(details.name)
                details.name, details.groupName = tr(details.name), self._title
        return {}
