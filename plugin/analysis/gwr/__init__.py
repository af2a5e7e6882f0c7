"""Geographically weighted regression and its multiscale form. `fit.fit_local_model` is the way in."""
