"""Whether the user has asked a run to stop."""

from qgis.core import QgsApplication, QgsFeedback


def is_cancelled(feedback: QgsFeedback) -> bool:
    # qgis_process gets Ctrl+C as an event, and looks for one every 2 s; with --json, never.
    if QgsApplication.platform() == "qgis_process":
        QgsApplication.processEvents()
    return bool(feedback.isCanceled())
