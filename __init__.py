"""Settlement Lab: QGIS's entry point. The worker imports this package too, so it stays empty."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin.plugin import SettlementLabPlugin

    return SettlementLabPlugin(iface)
