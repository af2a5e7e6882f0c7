"""The worker's grids as styled rasters."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, osr
from qgis.core import (
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr
from . import databases

_NO_DATA = float(np.finfo(np.float32).min)


def require_raster_format(path: Path) -> None:
    facts = _driver(path).GetMetadata()
    holds = facts.get("DCAP_CREATE") and "Float32" in facts.get("DMD_CREATIONDATATYPES", "")
    # A GeoPackage holds one band, and writing it would drop the file's other tables.
    if not holds or path.suffix.lower() in databases.EXTENSIONS:
        raise Refusal(tr("Could not write the raster {path}. Save it as a GeoTIFF.", path=path))


def write_raster(path: Path, grid: Mapping[str, Any]) -> None:
    """Raises a RuntimeError unless the file reads back as it was written."""
    bands = [np.where(np.isfinite(band), band, _NO_DATA).astype("f4") for band in grid["bands"]]
    rows, columns = bands[0].shape
    file = _driver(path).Create(str(path), columns, rows, len(bands), gdal.GDT_Float32)
    file.SetGeoTransform((grid["west"], grid["cell"], 0, grid["north"], 0, -grid["cell"]))
    crs = osr.SpatialReference()
    crs.SetFromUserInput(grid["crs"])
    file.SetSpatialRef(crs)
    for number, (name, values) in enumerate(zip(grid["names"], bands), 1):
        band = file.GetRasterBand(number)
        band.SetDescription(name)
        band.SetNoDataValue(_NO_DATA)
        band.WriteRaster(0, 0, columns, rows, values.tobytes())
    file.FlushCache()
    del band, file
    if gdal.Open(str(path)).ReadRaster() != b"".join(values.tobytes() for values in bands):
        raise RuntimeError(tr("rows or values are missing when it is read back"))


def _driver(path: Path) -> gdal.Driver:
    return gdal.GetDriverByName(QgsRasterFileWriter.driverForExtension(path.suffix) or "GTiff")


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
