"""Stands in for GDAL, which the tested code imports but does not call."""

gdal = ogr = None
