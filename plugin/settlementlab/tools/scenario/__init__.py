"""The algorithm `scenario`."""
