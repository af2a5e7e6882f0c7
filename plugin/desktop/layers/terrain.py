"""Elevation, slope, aspect and relief at sites, read from the cells of a DEM around each.

QGIS's slope tool works through a whole raster, and takes degrees and Web Mercator units for
metres. Reading a window for each site is as quick for a national DEM, and right in any CRS.
"""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
from qgis.core import (
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsPointXY,
    QgsProcessingFeedback,
    QgsRasterBlock,
    QgsRasterLayer,
    QgsRectangle,
    QgsUnitTypes,
)

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr
from ..cancelling import is_cancelled
from .reader import ReadLayer

MOST_WINDOW_CELLS = 4_000_000
_ROWS, _COLUMNS = np.mgrid[-1:2, -1:2]
# A plane fitted with these weights to nine cells is Horn's method, as in QGIS and GDAL.
_HORN_WEIGHTS = np.array([[1, 2, 1], [2, 4, 2], [1, 2, 1]])


def sample_terrain(
    raster: QgsRasterLayer,
    villages: ReadLayer,
    window: float,
    context: QgsCoordinateTransformContext,
    feedback: QgsProcessingFeedback,
) -> np.ndarray:
    """A row of `Dem.sample` for the centroid of each feature. It stops early when cancelled."""
    dem = Dem(raster, context)
    transform = QgsCoordinateTransform(villages.crs, dem.crs, context)
    sites = {}
    for row, feature in enumerate(villages.features):
        if is_cancelled(feedback):
            break
        centre = feature.geometry().centroid()
        if not centre.isEmpty():
            with suppress(QgsCsException):  # Then it lies far off the DEM.
                sites[row] = transform.transform(centre.asPoint())
    terrain = np.full((len(villages.features), 4), np.nan)
    # North to south, so that the parts of the file are read once and then found in the cache.
    for done, row in enumerate(sorted(sites, key=lambda row: -sites[row].y())):
        if is_cancelled(feedback):
            break
        terrain[row] = dem.sample(sites[row], window)
        feedback.setProgress(5 * done // len(sites))
    return terrain


class Dem:
    """Holds its own copy of the layer's provider, so it can be read off the main thread."""

    def __init__(self, layer: QgsRasterLayer, context: QgsCoordinateTransformContext) -> None:
        self.crs, self.name = layer.crs(), layer.name()
        if not self.crs.isValid():
            raise Refusal(
                tr(
                    "The elevation model “{name}” has no coordinate reference system. "
                    "Set one with “Assign projection”.",
                    name=self.name,
                )
            )
        if not layer.width():
            raise Refusal(
                tr(
                    "“{name}” is a map service, not an elevation model. Choose a raster file.",
                    name=self.name,
                )
            )
        self._provider = layer.dataProvider().clone()
        self._provider.setUserNoDataValue(1, layer.dataProvider().userNoDataValues(1))
        self._provider.enableProviderResampling(False)
        self._extent = layer.extent()
        self._width, self._height = layer.width(), layer.height()
        self._across = self._extent.width() / self._width
        self._down = self._extent.height() / self._height
        self._ruler = QgsDistanceArea()
        self._ruler.setSourceCrs(self.crs, context)
        self._ruler.setEllipsoid("EPSG:7030")
        self._unit = QgsUnitTypes.fromUnitToUnitFactor(
            self.crs.mapUnits(), self._ruler.lengthUnits()
        )

    def sample(self, site: QgsPointXY, window: float) -> tuple[float, float, float, float]:
        """Elevation, its rise per metre to the east and to the north, and relief; NaN if unknown.

        `site` is in the DEM's CRS. `window` is the side of the relief square, in metres.
        """
        column = (site.x() - self._extent.xMinimum()) / self._across
        row = (self._extent.yMaximum() - site.y()) / self._down
        if not (0 <= column < self._width and 0 <= row < self._height):
            return (math.nan,) * 4
        across, down = self._cell_metres(site)
        sideways, upwards = (max(1, int(window / 2 / size + 1e-6)) for size in (across, down))
        if 4 * sideways * upwards > MOST_WINDOW_CELLS:
            raise Refusal(
                tr(
                    "The relief window covers more than {limit:,} cells of “{name}”. "
                    "Choose a smaller window or a coarser elevation model.",
                    limit=MOST_WINDOW_CELLS,
                    name=self.name,
                )
            )
        cells = self._read(int(row), int(column), upwards, sideways)
        centre = cells[upwards, sideways]
        if math.isnan(centre):
            return (math.nan,) * 4
        east, south = _gradient(cells[upwards - 1 : upwards + 2, sideways - 1 : sideways + 2])
        return centre, east / across, -south / down, np.nanmax(cells) - np.nanmin(cells)

    def _cell_metres(self, site: QgsPointXY) -> tuple[float, float]:
        """A cell's width and height on the ground. A CRS that is true to 1% is believed."""
        nominal = (self._across * self._unit, self._down * self._unit)
        ends = (
            QgsPointXY(site.x() + self._across, site.y()),
            QgsPointXY(site.x(), site.y() - self._down),
        )
        try:
            across, down = (self._ruler.measureLine(site, end) for end in ends)
        except QgsCsException:
            return nominal  # A local grid, which is tied to no place on the Earth.
        believed = max(abs(across / nominal[0] - 1), abs(down / nominal[1] - 1)) <= 0.01
        if not (across > 0 and down > 0) or (believed and not self.crs.isGeographic()):
            return nominal
        return across, down

    def _read(self, row: int, column: int, upwards: int, sideways: int) -> np.ndarray:
        """The cells around one, with NaN for no data and beyond the edge."""
        top, bottom = max(row - upwards, 0), min(row + upwards + 1, self._height)
        left, right = max(column - sideways, 0), min(column + sideways + 1, self._width)
        west, north = self._extent.xMinimum(), self._extent.yMaximum()
        box = QgsRectangle(
            west + left * self._across,
            north - bottom * self._down,
            west + right * self._across,
            north - top * self._down,
        )
        cells = np.full((2 * upwards + 1, 2 * sideways + 1), np.nan)
        block = self._provider.block(1, box, right - left, bottom - top)
        if block.isValid():
            first_row, first_column = row - upwards, column - sideways
            inside = np.s_[
                top - first_row : bottom - first_row, left - first_column : right - first_column
            ]
            cells[inside] = _heights(block)
        return cells


def _heights(block: QgsRasterBlock) -> np.ndarray:
    # QGIS's own masking would hide sea level wherever a raster declares no no-data value.
    stored = block.as_numpy(use_masking=False)
    heights = stored.astype(float)
    if block.hasNoDataValue():
        heights[np.isclose(heights, block.noDataValue(), rtol=1e-7, atol=0)] = np.nan
    elif block.hasNoData():
        heights.flat[[cell for cell in range(heights.size) if block.isNoData(cell)]] = np.nan
    # No land lies at these heights, in metres or feet: they are undeclared no-data codes.
    heights[(heights <= -9999) | (heights >= 32767)] = np.nan
    return heights


def _gradient(cells: np.ndarray) -> tuple[float, float]:
    """The rise per column and per row of the plane through the known cells of a 3 x 3 square."""
    known = ~np.isnan(cells)
    terms = np.column_stack([np.ones(known.sum()), _COLUMNS[known], _ROWS[known]])
    weighted = terms.T * _HORN_WEIGHTS[known]
    normal = weighted @ terms
    if abs(np.linalg.det(normal)) < 0.5:
        return math.nan, math.nan
    _, per_column, per_row = np.linalg.solve(normal, weighted @ (cells[known] - cells[1, 1]))
    return per_column, per_row
