"""The algorithm `spatialvalidation`."""
