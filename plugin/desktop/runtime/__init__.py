"""QGIS side: library set-up and the launch of the worker."""
