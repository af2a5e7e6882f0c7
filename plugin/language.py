"""QGIS side: makes `tr` follow QGIS's language."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QLocale, QTranslator

from .text import CATALOGUES, use_catalogue


def current() -> str:
    """The name of the catalogue for QGIS's language, or `en`."""
    application = QgsApplication.instance()
    # The desktop knows of --lang; qgis_process has only the settings and the system's language.
    chosen = application.translation() if isinstance(application, QgsApplication) else ""
    # QGIS calls Simplified Chinese zh-Hans, which QLocale knows as zh_CN.
    name = QLocale(chosen or QgsApplication.locale()).name()
    return name if (CATALOGUES / f"{name}.qm").exists() else "en"


def follow_qgis() -> None:
    """The translator is our own and is not installed in QGIS, so there is nothing to remove."""
    translator = QTranslator()
    translator.load(str(CATALOGUES / f"{current()}.qm"))
    use_catalogue(lambda text: translator.translate("", text.encode()) or text)
