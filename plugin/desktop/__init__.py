"""The QGIS side: menu, layers and the worker's runtime."""
