"""Puts styles on an output, saves them with its file, and shows its views in the project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ...settlementlab.protocol.text import tr
from .reader import ReadLayer
from .records import forget_reports, store_records
from .renderers import apply_style

Styles = Sequence[Mapping[str, Any]]


def style_output(layer: QgsVectorLayer, styles: Styles, written: ReadLayer, records: str) -> str:
    """The first style is the layer's own. Returns the error from saving them, if there is one."""
    # The project may hold this file from an earlier run, with that run's fields.
    layer.reload()
    if layer.providerType() == "memory":
        # Its own copy of a custom CRS was made in the background thread, and will not outlive it.
        layer.setCrs(written.crs)
    for field in written.fields:
        layer.setFieldAlias(layer.fields().indexOf(field.name()), field.alias())
    store_records(layer, records)
    storage = layer.dataProvider().storageType()
    styles = styles if layer.isSpatial() else ()
    if storage not in ("GPKG", "SQLite"):
        if not styles:
            return ""
        apply_style(layer, styles[0])
        path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        if not path.get("path"):
            return ""
        message, saved = layer.saveNamedStyle(str(Path(path["path"]).with_suffix(".qml")))
        return "" if saved else str(message)

    count, ids, *_ = layer.listStylesInDatabase()
    for style_id in ids[: max(count, 0)]:
        layer.deleteStyleFromDatabase(style_id)
    names: set[str] = set()
    error = ""
    if records and not styles:
        error = _save_in_database(layer, "default", layer.name(), True)
    # The default comes last, so that it stays on the layer.
    for style in [*styles[1:], *styles[:1]]:
        store_records(layer, records if style is styles[0] else "")
        apply_style(layer, style)
        # The table of styles has room for 30 characters.
        name = style["field"][:30]
        if name in names:
            name = f"{name[:24]} ({len(names)})"
        names.add(name)
        error = _save_in_database(layer, name, style["title"], style is styles[0]) or error
    # Saving changes the file's journal mode, which breaks the connections that were open.
    layer.reload()
    return error


def _save_in_database(layer: QgsVectorLayer, name: str, description: str, default: bool) -> str:
    if hasattr(layer, "saveStyleToDatabaseV2"):
        return str(layer.saveStyleToDatabaseV2(name, description, default, "")[1])
    # QGIS before 3.44.
    return str(layer.saveStyleToDatabase(name, description, default, "") or "")


class AfterLoading(QgsProcessingLayerPostProcessorInterface):
    """Makes the loaded layer the one that the next dialog offers, and adds a group of its views."""

    # QGIS calls a post-processor only while Python still holds a reference to it.
    _waiting: list[AfterLoading] = []  # noqa: RUF012

    def __init__(self, views: Styles) -> None:
        super().__init__()
        self._views = views
        self._waiting.append(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self._waiting.remove(self)
        project = layer.project()
        node = project.layerTreeRoot().findLayer(layer) if project else None
        if node is not None and utils.iface is not None:
            utils.iface.setActiveLayer(layer)
        if node is None or not self._views:
            return
        place = node.parent().children().index(node)
        group = node.parent().insertGroup(place, tr("{layer}: more maps", layer=layer.name()))
        for style in self._views:
            view = layer.clone()
            view.setName(style["title"])
            apply_style(view, style)
            forget_reports(view)
            project.addMapLayer(view, False)
            group.addLayer(view)
        group.setIsMutuallyExclusive(True, 0)
        group.setItemVisibilityChecked(False)
        group.setExpanded(False)
