"""Where a run's outputs go, checked before the work starts."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
)

from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.text import tr

_NO_STYLE_FILE = (".gpkg", ".sqlite", ".csv", ".xlsx", ".ods")
_INPUT_TYPES = ("source", "vector", "raster", "multilayer", "file")


@dataclass(frozen=True)
class Place:
    """A file, or one table in a file. Memory layers and database servers have no path."""

    path: Path | None = None
    table: str = ""

    @property
    def extension(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    def shares_style_file(self, other: Place) -> bool:
        if self.path is None or other.path is None or self.extension in _NO_STYLE_FILE:
            return False
        return _same_file(self.path.with_suffix(".qml"), other.path.with_suffix(".qml"))

    def overwrites(self, other: Place) -> bool:
        if self.path is None or other.path is None:
            return False
        tables = {self.table.casefold(), other.table.casefold()}
        return _same_file(self.path, other.path) and (len(tables) == 1 or "" in tables)


def plan_destinations(
    algorithm: QgsProcessingAlgorithm, parameters: Mapping[str, Any], context: QgsProcessingContext
) -> dict[str, Place]:
    """The outputs that are wanted."""
    inputs = [
        _source(value, context)
        for definition in algorithm.parameterDefinitions()
        if definition.type() in _INPUT_TYPES
        for value in _as_list(parameters.get(definition.name()))
    ]
    places: dict[str, Place] = {}
    for output in algorithm.destinationParameterDefinitions():
        # Read by hand: `parameterAsOutputLayer` would already queue the layer for loading.
        text = _as_text(parameters.get(output.name()) or output.defaultValue(), context)
        if not text:
            continue
        place = _destination(text, output)
        if any(place.overwrites(source) for source in inputs):
            raise Refusal(
                tr("{path} is an input, and would be lost. Choose another file.", path=place.path)
            )
        is_layer = output.type() in ("sink", "rasterDestination")
        if is_layer and any(place.shares_style_file(source) for source in inputs):
            raise Refusal(
                tr(
                    "{path} would take over the style file of an input. Choose another name.",
                    path=place.path,
                )
            )
        if any(place.overwrites(other) for other in places.values()):
            raise Refusal(
                tr("Two outputs would be saved as {path}. Give each its own.", path=place.path)
            )
        if place.path:
            _require_writable(place.path, replaced=not place.table)
        places[output.name()] = place
    return places


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _as_text(value: Any, context: QgsProcessingContext) -> str:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    if isinstance(value, QgsProperty):
        value = value.valueAsString(context.expressionContext())[0]
    return str(value) if isinstance(value, (str, Path)) else ""


def _destination(text: str, output: QgsProcessingDestinationParameter) -> Place:
    if text.startswith("ogr:"):
        uri = QgsDataSourceUri(text[4:])
        return Place(Path(uri.database()), uri.table()) if uri.database() else Place(Path(text[4:]))
    provider = text.partition(":")[0]
    if text == QgsProcessing.TEMPORARY_OUTPUT or provider in (
        "postgis",
        *QgsProviderRegistry.instance().providerList(),
    ):
        return Place()
    path = Path(text)
    if not path.suffix and output.type() == "sink":
        path = path.with_name(f"{path.name}.{output.defaultFileExtension()}")
    return Place(path)


def _source(value: Any, context: QgsProcessingContext) -> Place:
    uri = _as_text(value, context)
    if not isinstance(value, QgsMapLayer):
        # An id or a name stands for a loaded layer.
        value = QgsProcessingUtils.mapLayerFromString(uri, context, False)
    uri = uri if value is None else value.source()
    provider = "delimitedtext" if uri.startswith("file:") else "ogr"
    parts = QgsProviderRegistry.instance().decodeUri(provider, uri)
    path = Path(parts.get("path") or uri)
    try:
        return Place(path, parts.get("layerName") or "") if path.is_file() else Place()
    except OSError:
        # The source of a memory layer can be longer than any path.
        return Place()


def _same_file(first: Path, second: Path) -> bool:
    if {first.suffix.lower(), second.suffix.lower()} == {".shp", ".dbf"}:
        first, second = first.with_suffix(".dbf"), second.with_suffix(".dbf")
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _require_writable(path: Path, replaced: bool) -> None:
    # Not `tempfile`: on Windows it retries a forbidden folder for ever.
    probe = path.with_name(f".{uuid.uuid4().hex}")
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
        if path.exists():
            path.open("ab").close()
            if replaced:
                # On Windows this fails while QGIS or Excel holds the file, as deleting it would.
                path.rename(path)
    except OSError as error:
        raise Refusal(
            tr(
                "Cannot write {path} ({error}). Choose a folder that exists and that you may "
                "write in. If the file is open, close it or remove its layer from the project.",
                path=path,
                error=error.strerror,
            )
        ) from error
