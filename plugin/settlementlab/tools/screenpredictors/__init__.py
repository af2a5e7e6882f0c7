"""The algorithm `screenpredictors`."""
