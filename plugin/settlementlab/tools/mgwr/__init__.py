"""The algorithm `mgwr`."""
