"""The worker's grids as styled rasters."""

from __future__ import annotations

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsCoordinateReferenceSystem,
    QgsRasterBlock,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRectangle,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr

_NO_DATA = float(np.finfo(np.float32).min)


def write_raster(path: str, grid: Mapping[str, Any]) -> None:
    rows, columns = grid["bands"][0].shape
    west, north, cell = grid["west"], grid["north"], grid["cell"]
    extent = QgsRectangle(west, north - rows * cell, west + columns * cell, north)
    crs = QgsCoordinateReferenceSystem(grid["crs"])
    writer = QgsRasterFileWriter(path)
    writer.setOutputFormat(QgsRasterFileWriter.driverForExtension(Path(path).suffix) or "GTiff")
    kind = Qgis.DataType.Float32
    provider = writer.createMultiBandRaster(kind, columns, rows, extent, crs, len(grid["bands"]))
    failure = Refusal(tr("Could not write the raster {path}. Save it as a GeoTIFF.", path=path))
    if provider is None or not provider.isValid():
        raise failure
    for number, band in enumerate(grid["bands"], 1):
        block = QgsRasterBlock(kind, columns, rows)
        block.setData(np.where(np.isfinite(band), band, _NO_DATA).astype(np.float32).tobytes())
        provider.setNoDataValue(number, _NO_DATA)
        if not provider.writeBlock(block, number):
            raise failure
    provider.setEditable(False)
    del provider

    # QGIS cannot name a band; GDAL reads the names from this file.
    bands = "".join(
        f'<PAMRasterBand band="{number}"><Description>{html.escape(name)}</Description>'
        "</PAMRasterBand>"
        for number, name in enumerate(grid["names"], 1)
    )
    Path(path + ".aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>", encoding="utf-8")


def style_raster(layer: QgsRasterLayer, grid: Mapping[str, Any]) -> None:
    """Colours the first band."""
    band = grid["bands"][0]
    top = float(np.abs(band[np.isfinite(band)]).max(initial=0)) or 1.0
    bottom = -top if grid["signed"] else 0.0
    ramp = QgsColorRampShader(bottom, top)
    stops = np.linspace(bottom, top, len(grid["colours"])).tolist()
    ramp.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(stop, QColor(colour), _short(stop))
            for stop, colour in zip(stops, grid["colours"])
        ]
    )
    ramp.setSourceColorRamp(ramp.createColorRamp())
    legend = QgsColorRampLegendNodeSettings()
    legend.setMinimumLabel(_short(bottom))
    legend.setMaximumLabel(_short(top))
    ramp.setLegendSettings(legend)
    shader = QgsRasterShader(bottom, top)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(bottom)
    renderer.setClassificationMax(top)
    layer.setRenderer(renderer)
    layer.saveNamedStyle(layer.styleURI())


def _short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
