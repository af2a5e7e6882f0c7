"""Writes the worker's reply to the run's destinations, then styles what was written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
)

from ...plugin.desktop.layers import writer
from ...plugin.desktop.layers.rasters import style_raster, write_raster
from ...plugin.desktop.layers.reader import ReadLayer
from ...plugin.desktop.layers.styling import AfterLoading, style_output
from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.text import tr
from .destinations import Place
from .run import Run


class Delivery:
    def __init__(self, reply: Mapping[str, Any]) -> None:
        self._reply = reply
        self._vectors = reply["layers"]
        self._written: dict[str, ReadLayer] = {}
        self.results: dict[str, Any] = dict(reply["values"])

    def write(self, run: Run, places: Mapping[str, Place]) -> None:
        layers = {name: self._prepare(run, name, places[name]) for name in self._vectors}
        run.stop_if_cancelled()
        # From here on a cancel is too late: stopping would leave half of an output.
        for name, layer in layers.items():
            self.results[name] = _write_layer(run, name, layer, places[name])
            self._written[name] = replace(layer, features=[])
        for name, grid in self._reply["rasters"].items():
            self.results[name] = run.algorithm.parameterAsOutputLayer(*run.arguments(name))
            write_raster(self.results[name], grid)
        for name, content in self._reply["files"].items():
            self.results[name] = run.algorithm.parameterAsFileOutput(*run.arguments(name))
            _write_file(Path(self.results[name]), content)
        if self._reply["renamed"]:
            key = "; ".join(f"{short} = {full}" for full, short in self._reply["renamed"].items())
            run.feedback.pushInfo(tr("Field names changed to fit the file: {key}", key=key))

    def style(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> None:
        for name, message in self._vectors.items():
            destination, styles = self.results[name], message["styles"]
            layer = QgsProcessingUtils.mapLayerFromString(destination, context)
            if layer is None:
                continue
            error = style_output(layer, styles, self._written[name], message.get("records", ""))
            if error:
                feedback.pushWarning(tr("The style was not saved ({error}).", error=error))
            if context.willLoadLayerOnCompletion(destination):
                details = context.layerToLoadOnCompletionDetails(destination)
                # Points over lines over polygons over rasters.
                details.layerSortKey = 5 - layer.geometryType() if layer.isSpatial() else 0
                if name == "OUTPUT":
                    details.setPostProcessor(AfterLoading(styles[1:]))
        for name, grid in self._reply["rasters"].items():
            layer = QgsProcessingUtils.mapLayerFromString(self.results[name], context)
            if layer is not None:
                style_raster(layer, grid)

    def _prepare(self, run: Run, name: str, place: Place) -> ReadLayer:
        message = self._vectors[name]
        source = next(iter(run.layers.values()), None)
        if source and "input_names" in message:
            layer = writer.with_results(source, message, run.stop_if_cancelled)
        else:
            crs = QgsCoordinateReferenceSystem(message.get("crs", ""))
            layer = writer.from_sheet(message, source.crs if source else crs)
        if place.extension == ".csv":
            writer.keep_text_from_running(layer)
        elif place.extension == ".shp":
            layer = writer.fit_shapefile(layer)
        return layer


def _write_layer(run: Run, name: str, layer: ReadLayer, place: Place) -> str:
    value = run.parameters.get(name) or "TEMPORARY_OUTPUT"
    definition = QgsProcessingOutputLayerDefinition(
        str(value) if isinstance(value, Path) else value
    )
    # The system's encoding may have no Chinese, and Excel knows UTF-8 only by its mark.
    definition.createOptions = {**definition.createOptions, "fileEncoding": "UTF-8"}
    options = {".csv": ["WRITE_BOM=YES"], ".gpkg": writer.key_options(layer)}
    sink, destination = run.algorithm.parameterAsSink(
        {name: definition},
        name,
        run.context,
        layer.fields if place.extension == ".gpkg" else writer.undescribed(layer.fields),
        layer.wkb_type,
        layer.crs,
        layerOptions=options.get(place.extension, []),
    )
    if sink is None:
        raise Refusal(run.algorithm.invalidSinkError(run.parameters, name))
    writer.fill_sink(sink, layer, destination)
    return str(destination)


def _write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise Refusal(
            tr("Could not write {path} ({error}).", path=path, error=error.strerror)
        ) from error
