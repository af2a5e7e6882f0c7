"""Geographically weighted regression, single and multiscale. `fit.fit_local_model` is the way in."""
