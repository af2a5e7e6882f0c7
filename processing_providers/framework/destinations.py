"""Where a run's outputs go, checked before the work starts."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
)

from ...plugin.errors import Refusal
from ...plugin.text import tr
from .outputs import Destination, FileOutput
from .run import Run


@dataclass(frozen=True)
class Place:
    """A file, or one table in a file. Memory layers and database servers have no path."""

    path: Path | None = None
    table: str = ""

    @property
    def extension(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    def overwrites(self, other: Place) -> bool:
        if self.path is None or other.path is None:
            return False
        tables = {self.table.casefold(), other.table.casefold()}
        return _same_file(self.path, other.path) and (len(tables) == 1 or "" in tables)


def plan_destinations(run: Run) -> dict[str, Place]:
    """The outputs that are wanted."""
    inputs = [_source(uri) for p in run.declaration.parameters for uri in p.files(run)]
    places: dict[str, Place] = {}
    for output in run.declaration.outputs:
        place = _place(run, output) if isinstance(output, Destination) else None
        if place is None:
            continue
        if any(place.overwrites(source) for source in inputs):
            raise Refusal(
                tr("{path} is an input, and would be lost. Choose another file.", path=place.path)
            )
        if any(place.overwrites(other) for other in places.values()):
            raise Refusal(
                tr("Two outputs would be saved as {path}. Give each its own.", path=place.path)
            )
        if place.path:
            _require_writable(place.path)
        places[output.name] = place
    return places


def _place(run: Run, output: Destination) -> Place | None:
    # Read by hand: `parameterAsOutputLayer` would already queue the layer for loading.
    value = run.parameters.get(output.name)
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    if isinstance(value, QgsProperty):
        value = value.valueAsString(run.context.expressionContext())[0]
    if not value:
        return Place() if output.name == "OUTPUT" else None
    text = str(value)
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
    if not path.suffix and not isinstance(output, FileOutput):
        extension = run.algorithm.parameterDefinition(output.name).defaultFileExtension()
        path = path.with_name(f"{path.name}.{extension}")
    return Place(path)


def _source(uri: str) -> Place:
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


def _require_writable(path: Path) -> None:
    try:
        if path.exists():
            # Fails too while Excel has the file open.
            path.open("ab").close()
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise Refusal(
            tr(
                "Cannot write {path} ({error}). Choose a folder that exists and that you may "
                "write in, and close the file in other programs.",
                path=path,
                error=error.strerror,
            )
        ) from error
