"""The algorithm `spatialregression`."""
