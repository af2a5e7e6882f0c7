"""What QGIS and the engine both use. It needs only NumPy and the standard library."""
