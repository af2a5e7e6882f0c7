"""Settlement Lab: QGIS's entry point."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin.desktop.plugin import SettlementLabPlugin

    return SettlementLabPlugin(iface)
