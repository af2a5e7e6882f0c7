"""The kinds of parameter that name layers and their fields."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureSource,
    QgsProcessingFeatureSource,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
)

from ...plugin.desktop.layers import loading_faults
from ...plugin.desktop.layers.reader import (
    ReadLayer,
    check_loading,
    first_rows,
    read_layer,
    to_table,
)
from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.text import tr
from .parameters import Parameter
from .run import Run

_Type = Qgis.ProcessingSourceType


class Shapes(enum.Enum):
    """The layers that a dialog offers."""

    PLACES = (_Type.VectorPoint, _Type.VectorPolygon)
    GEOMETRY = (_Type.VectorAnyGeometry,)
    ANY = (_Type.Vector,)


@dataclass(frozen=True)
class Source(Parameter):
    """The worker gets a `Table` with the fields that parameters name, or with all of them."""

    shapes: Shapes = Shapes.PLACES
    optional: bool = False
    all_fields: bool = False
    advanced: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        types = list(self.shapes.value)
        return QgsProcessingParameterFeatureSource(
            self.name, self.label, types, None, self.optional
        )

    def open(self, run: Run) -> QgsFeatureSource | None:
        return run.algorithm.parameterAsSource(*run.arguments(self.name))

    def read(self, run: Run) -> dict[str, Any] | None:
        source = run.opened.pop(self.name)
        if source is None:
            if self.optional and not run.parameters.get(self.name):
                return None
            raise Refusal(run.algorithm.invalidSourceError(run.parameters, self.name))
        children = [
            parameter
            for parameter in run.declaration.parameters
            if isinstance(parameter, FieldName) and parameter.parent == self.name
        ]
        named = {name for child in children if child.counts for name in child.requested(run)}
        layer = _read(run, self.name, source, len(named), self.optional)
        used = [name for child in children for name in child.resolve(run)]
        used = layer.fields.names() if self.all_fields else list(dict.fromkeys(used))
        return {"table": to_table(layer, used, run.stop_if_cancelled)}

    def show(self, value: Any) -> str:
        return value["table"]["name"] if value else ""


@dataclass(frozen=True)
class Sources(Parameter):
    """Several layers. The worker gets a list of `Table`s, with all their fields."""

    def define(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMultipleLayers(self.name, self.label, _Type.VectorAnyGeometry)

    def open(self, run: Run) -> list[QgsFeatureSource]:
        layers = run.algorithm.parameterAsLayerList(*run.arguments(self.name))
        return [QgsProcessingFeatureSource(layer, run.context) for layer in layers]

    def read(self, run: Run) -> list[dict[str, Any]]:
        tables = []
        for index, source in enumerate(run.opened.pop(self.name)):
            read = _read(run, f"{self.name}{index}", source, 0, False)
            tables.append({"table": to_table(read, read.fields.names(), run.stop_if_cancelled)})
        return tables

    def show(self, value: Any) -> str:
        return "; ".join(item["table"]["name"] for item in value)


def _read(
    run: Run, key: str, source: QgsFeatureSource, used_fields: int, optional: bool
) -> ReadLayer:
    name, limit = source.sourceName(), run.declaration.limit

    def check(rows: int) -> None:
        run.stop_if_cancelled()
        # The method's limit is on the first layer; the others only serve it.
        if limit and not run.layers:
            limit.check(name, rows, used_fields, len(source.fields()))

    check(source.featureCount())
    layer = run.layers[key] = read_layer(source, name, check)
    if not layer.features and not optional:
        raise Refusal(
            tr("Layer “{layer}” has no features. Check its selection and filter.", layer=name)
        )
    # Tables of rules are all words, so QGIS often misses their header, and their readers find it.
    if not optional:
        check_loading(layer, run.feedback.pushWarning)
    return layer


@dataclass(frozen=True)
class FieldName(Parameter):
    """A field of any type, since CSV and Excel layers hold numbers as text."""

    optional: bool = False
    parent: str = "INPUT"
    advanced: bool = False

    @property
    def counts(self) -> bool:
        """Whether it counts towards the limit on fields. Lists of fields do."""
        return isinstance(self, FieldNames)

    def define(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(
            self.name,
            self.label,
            parentLayerParameterName=self.parent,
            allowMultiple=self.counts,
            optional=self.optional,
        )

    def requested(self, run: Run) -> list[str]:
        if self.counts:
            names = run.algorithm.parameterAsStrings(*run.arguments(self.name))
        else:
            names = [run.algorithm.parameterAsString(*run.arguments(self.name))]
        return [name for name in names if name]

    def resolve(self, run: Run) -> list[str]:
        """The names as the layer spells them."""
        layer = run.layers.get(self.parent)
        if layer is None:
            return []
        known = layer.fields.names()
        loosely = {name.strip().casefold(): name for name in reversed(known)}
        found = []
        for name in self.requested(run):
            match = name if name in known else loosely.get(name.strip().casefold())
            if match is None:
                raise loading_faults.missing_field(layer.name, name, known, first_rows(layer))
            found.append(match)
        if not found and not self.optional:
            raise Refusal(tr("Choose a field for “{label}”.", label=self.label))
        return list(dict.fromkeys(found))

    def read(self, run: Run) -> Any:
        return next(iter(self.resolve(run)), None)


@dataclass(frozen=True)
class FieldNames(FieldName):
    def read(self, run: Run) -> Any:
        return self.resolve(run)
