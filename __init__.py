"""Settlement Lab: QGIS's entry point."""

import sys
from typing import Any

# When QGIS unloads a plugin, as for an upgrade, it leaves the modules that importlib has loaded.
for _stale in [name for name in sys.modules if name.startswith(f"{__name__}.")]:
    del sys.modules[_stale]


def classFactory(iface: Any) -> Any:
    from .plugin.desktop.plugin import SettlementLabPlugin

    return SettlementLabPlugin(iface)
