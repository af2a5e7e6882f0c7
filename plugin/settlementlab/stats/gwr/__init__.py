"""Geographically weighted regression, single and multiscale. Start at `fit.fit_local_model`."""
