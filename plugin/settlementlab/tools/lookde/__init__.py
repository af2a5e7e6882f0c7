"""The algorithm `lookde`."""
