"""The algorithm `autocorrelation`."""
