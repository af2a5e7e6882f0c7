"""The algorithm `gwr`."""
