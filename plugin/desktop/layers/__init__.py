"""QGIS side: features to tables, results to sinks, and styles."""
