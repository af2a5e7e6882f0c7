"""The algorithm `entropyindex`."""
