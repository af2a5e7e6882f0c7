"""Waiting in QGIS for another thread or process."""

import time

from qgis.core import QgsApplication


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        QgsApplication.processEvents()
        time.sleep(0.01)
    return found
