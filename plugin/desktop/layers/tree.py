"""Where results go in the project's layer tree."""

from __future__ import annotations

from collections.abc import Callable

from qgis import utils
from qgis.core import (
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsVectorLayer,
)

from ...settlementlab.protocol.text import tr
from .styling import Look


class AfterLoading(QgsProcessingLayerPostProcessorInterface):
    """Arranges a loaded layer, and makes it the one that the next dialog offers."""

    # QGIS calls a post-processor only while Python still holds a reference to it.
    _waiting: list[AfterLoading] = []  # noqa: RUF012

    def __init__(self, arrange: Callable[[QgsVectorLayer], None]) -> None:
        super().__init__()
        self._arrange = arrange
        self._waiting.append(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self._waiting.remove(self)
        if layer.project() is None or layer.project().layerTreeRoot().findLayer(layer) is None:
            return
        self._arrange(layer)
        if utils.iface is not None:
            utils.iface.setActiveLayer(layer)


def add_views(layer: QgsVectorLayer, look: Look) -> None:
    """Its further maps, in a folded group above it, switched off."""
    if not look.views() or not layer.isSpatial():
        return
    node = layer.project().layerTreeRoot().findLayer(layer)
    parent, title = node.parent(), tr("{layer}: more maps", layer=layer.name())
    group = parent.insertGroup(parent.children().index(node), title)
    _fill_with_views(group, layer, look)
    group.setIsMutuallyExclusive(True, 0)
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)


def _fill_with_views(group: QgsLayerTreeGroup, layer: QgsVectorLayer, look: Look) -> None:
    for view in look.views():
        copy = layer.clone()
        copy.setName(view.styles[0]["title"])
        view.dress(copy)
        layer.project().addMapLayer(copy, False)
        group.addLayer(copy)
