"""The algorithm `groupanalysis`."""
