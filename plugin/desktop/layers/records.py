"""The run records of a layer. They are a custom property, so its style and project save them."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ...settlementlab.protocol.record import KEY, RunRecord, load_records


def stored_records(layer: QgsVectorLayer | None) -> str:
    if layer is None:
        return ""
    # Processing opens a file without its style.
    if not layer.customProperty(KEY) and layer.project() is None and layer.providerType() == "ogr":
        styled = QgsVectorLayer(layer.source(), layer.name(), "ogr")
        return str(styled.customProperty(KEY) or "")
    return str(layer.customProperty(KEY) or "")


def records_of(layer: QgsVectorLayer) -> list[RunRecord]:
    return load_records(stored_records(layer), layer.fields().names())


def store_records(layer: QgsVectorLayer, records: str) -> None:
    if records:
        layer.setCustomProperty(KEY, records)
    else:
        layer.removeCustomProperty(KEY)
