"""Makes `tr` follow QGIS's language."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QLocale

from ..settlementlab.protocol.text import languages, use_language


def follow_qgis() -> None:
    application = QgsApplication.instance()
    # The desktop knows of --lang; qgis_process has only the settings and the system's language.
    chosen = application.translation() if isinstance(application, QgsApplication) else ""
    # QGIS calls Simplified Chinese zh-Hans, which QLocale knows as zh_CN.
    name = QLocale(chosen or QgsApplication.locale()).name()
    use_language(name if name in languages() else "en")
