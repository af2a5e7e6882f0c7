"""map_picture.py PICTURE.png LAYER...: QGIS's own drawing of layers (top first), with a legend."""

import sys
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsLayoutExporter,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLegendRenderer,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF
from session import qgis_session

WIDTH, HEIGHT, DPI = 250, 150, 110


def open_layer(path):
    layer = (QgsRasterLayer if path.endswith(".tif") else QgsVectorLayer)(path, "")
    if not layer.isValid():
        raise SystemExit(f"Cannot open {path}")
    return layer


def draw(picture, paths):
    project = QgsProject()
    layers = project.addMapLayers([open_layer(str(path)) for path in paths])
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(WIDTH, HEIGHT))

    view = QgsLayoutItemMap(layout)
    view.attemptSetSceneRect(QRectF(2, 2, 165, 138))
    view.setCrs(layers[-1].crs())
    view.setLayers(layers)
    view.zoomToExtent(layers[-1].extent().scaled(1.03))
    layout.addLayoutItem(view)

    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(view)
    legend.setAutoUpdateModel(False)
    for node in legend.model().rootGroup().findLayers():
        QgsLegendRenderer.setNodeLegendStyle(node, Qgis.LegendComponent.Hidden)
    style = legend.rstyle(Qgis.LegendComponent.SymbolLabel)
    text = style.textFormat()
    text.setSize(9)
    style.setTextFormat(text)
    legend.attemptSetSceneRect(QRectF(167, 6, 83, 140))
    layout.addLayoutItem(legend)

    if not layers[-1].crs().isGeographic():
        bar = QgsLayoutItemScaleBar(layout)
        bar.setLinkedMap(view)
        bar.setStyle("Line Ticks Up")
        bar.applyDefaultSize(Qgis.DistanceUnit.Kilometers)
        bar.setNumberOfSegments(2)
        bar.setNumberOfSegmentsLeft(0)
        bar.setHeight(1.5)
        bar.setLabelBarSpace(1)
        bar.setTextFormat(text)
        bar.attemptMove(QgsLayoutPoint(6, 140))
        layout.addLayoutItem(bar)

    exporter = QgsLayoutExporter(layout)
    # A legend knows its width only once it has been drawn.
    exporter.renderPageToImage(0, dpi=DPI)
    legend.adjustBoxSize()
    width = max(WIDTH, legend.pos().x() + legend.rect().width())
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(width, HEIGHT))
    if not exporter.renderPageToImage(0, dpi=DPI).save(str(picture)):
        raise SystemExit(f"Cannot write {picture}")


if __name__ == "__main__":
    if absent := [path for path in sys.argv[2:] if not Path(path.split("|")[0]).exists()]:
        sys.exit(f"No such file: {absent[0]}")
    with qgis_session():
        draw(sys.argv[1], sys.argv[2:])
