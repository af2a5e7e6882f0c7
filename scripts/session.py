"""QGIS without a window, with this plugin loaded, for the scripts in this folder."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsApplication

ROOT = Path(__file__).resolve().parents[1]


@contextmanager
def qgis_session():
    profile = Path(os.environ["QGIS_CUSTOM_CONFIG_PATH"]) / "profiles" / "default"
    sys.path.insert(0, str(profile / "python" / "plugins"))
    application = QgsApplication([], True)
    application.initQgis()
    from processing.core.Processing import Processing

    from settlement_lab import classFactory

    Processing.initialize()
    plugin = classFactory(None)
    plugin.initProcessing()
    try:
        yield
    finally:
        plugin.unload()
    application.exitQgis()
