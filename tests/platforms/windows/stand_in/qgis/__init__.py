"""Stands in for the few names of QGIS that the plugin's runtime uses. Any other is a bare class."""
