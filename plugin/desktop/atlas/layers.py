"""The layers of the printed maps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMemoryProviderUtils,
    QgsPalLayerSettings,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor, QFont

from ..layers.renderers import apply_style
from ..layers.writer import from_sheet

_INK = "#22303a"
_FAMILIES = ["Arial", "Liberation Sans", "Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC"]
_ON_THIS_PAGE = '"group" = @atlas_pagename'


def text_format(size: float, *, bold: bool = False, halo: bool = False) -> QgsTextFormat:
    font = QFont(_FAMILIES[0])
    font.setFamilies(_FAMILIES)
    text = QgsTextFormat()
    text.setFont(font)
    text.setSize(size)
    text.setForcedBold(bold)
    text.setColor(QColor(_INK))
    text.buffer().setEnabled(halo)
    text.buffer().setSize(0.75)
    return text


def memory_layer(message: Mapping[str, Any], name: str) -> QgsVectorLayer:
    read = from_sheet(message, QgsCoordinateReferenceSystem(message["crs"]))
    layer = QgsMemoryProviderUtils.createMemoryLayer(name, read.fields, read.wkb_type, read.crs)
    layer.dataProvider().addFeatures(read.features)
    layer.dataProvider().createSpatialIndex()
    layer.updateExtents()
    if message["styles"]:
        apply_style(layer, message["styles"][0])
    return layer


def name_villages(layer: QgsVectorLayer, *, this_page_only: bool) -> None:
    _label(
        layer, f'CASE WHEN {_ON_THIS_PAGE} THEN "village" END' if this_page_only else '"village"', 8
    )


def draw_borders(layer: QgsVectorLayer, *, lines: bool = True, named: bool = False) -> None:
    if layer.geometryType() == Qgis.GeometryType.Line:
        symbol = QgsLineSymbol.createSimple({"color": _INK, "width": "0.35"})
    else:
        symbol = _fill("0,0,0,0", 0.35 * lines)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    if named:
        _label(layer, '"group"', 8.5, bold=True)


def veil_other_townships(layer: QgsVectorLayer, *, lines: bool) -> None:
    root = QgsRuleBasedRenderer.Rule(None)
    own, others = _fill("0,0,0,0", 0.7 * lines), _fill("255,255,255,200", 0.15 * lines)
    root.appendChild(QgsRuleBasedRenderer.Rule(others, filterExp=f"NOT {_ON_THIS_PAGE}"))
    root.appendChild(QgsRuleBasedRenderer.Rule(own, filterExp=_ON_THIS_PAGE))
    layer.setRenderer(QgsRuleBasedRenderer(root))


def _fill(colour: str, outline: float) -> QgsFillSymbol:
    line = {"outline_width": str(outline), "outline_style": "solid" if outline else "no"}
    return QgsFillSymbol.createSimple({"color": colour, "outline_color": _INK, **line})


def _label(layer: QgsVectorLayer, expression: str, size: float, bold: bool = False) -> None:
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.isExpression = expression, True
    settings.setFormat(text_format(size, bold=bold, halo=True))
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        settings.placement = Qgis.LabelPlacement.Horizontal
        kinds = Qgis.LabelPolygonPlacementFlag
        anywhere = kinds.AllowPlacementInsideOfPolygon | kinds.AllowPlacementOutsideOfPolygon
        settings.setPolygonPlacementFlags(Qgis.LabelPolygonPlacementFlags(anywhere))
    else:
        settings.placement, settings.dist = Qgis.LabelPlacement.OrderedPositionsAroundPoint, 1.5
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
