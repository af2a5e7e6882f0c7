"""The kinds of output: files and layers to write, and plain values."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import (
    Qgis,
    QgsProcessing,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
)

_Type = Qgis.ProcessingSourceType


@dataclass(frozen=True)
class Destination:
    """All but OUTPUT are optional. `label` also names the layer in the project."""

    name: str
    label: str
    help: str
    by_default: bool = False
    """Whether a dialog makes it without being asked."""

    @property
    def is_required(self) -> bool:
        return self.name == "OUTPUT"

    def define(self) -> QgsProcessingDestinationParameter:
        required = self.is_required
        definition = self._create()
        if required:
            definition.setDefaultValue(QgsProcessing.TEMPORARY_OUTPUT)
        else:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
        definition.setCreateByDefault(required or self.by_default)
        return definition

    def _create(self) -> QgsProcessingDestinationParameter:
        raise NotImplementedError


@dataclass(frozen=True)
class LayerOutput(Destination):
    """The input with its results (as OUTPUT), or a `Sheet` with shapes."""

    def _create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFeatureSink(self.name, self.label, _Type.VectorAnyGeometry)


@dataclass(frozen=True)
class TableOutput(LayerOutput):
    """A `Sheet`, or an OUTPUT that has no geometry when its input has none."""

    def _create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFeatureSink(self.name, self.label, _Type.Vector)


@dataclass(frozen=True)
class RasterOutput(Destination):
    def _create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterRasterDestination(self.name, self.label)


@dataclass(frozen=True)
class FileOutput(Destination):
    file_filter: str = ""

    def _create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFileDestination(self.name, self.label, self.file_filter)


@dataclass(frozen=True)
class FolderOutput(Destination):
    """The files of `Result.folders`. A folder that holds anything is never written over."""

    required: bool = False

    @property
    def is_required(self) -> bool:
        return self.required

    def _create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFolderDestination(self.name, self.label)


@dataclass(frozen=True)
class Value:
    """A headline number."""

    name: str
    label: str

    def define(self) -> QgsProcessingOutputDefinition:
        return QgsProcessingOutputNumber(self.name, self.label)


@dataclass(frozen=True)
class TextValue(Value):
    """Text, or a list of fields that a model can wire on."""

    def define(self) -> QgsProcessingOutputDefinition:
        return QgsProcessingOutputString(self.name, self.label)
