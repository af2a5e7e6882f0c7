"""The algorithm `forestshap`."""
