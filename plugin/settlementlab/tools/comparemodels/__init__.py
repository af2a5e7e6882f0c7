"""The algorithm `comparemodels`."""
