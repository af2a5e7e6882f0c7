"""Synthetic data whose coefficients vary at three known scales."""

import numpy as np


def varying_coefficients(rows, seed=0, noise=0.5):
    """Places, two predictors, the outcome, and the true intercept and slopes."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 50_000, (rows, 2))
    u, v = xy.T / 50_000
    hill = 4 * np.sin(np.pi * u) ** 2 * np.sin(np.pi * v) ** 2
    truth = np.column_stack([np.full(rows, 3.0), 2 * (u + v) - 2, 1 + hill])
    X = rng.normal(size=(rows, 2))
    y = truth[:, 0] + (X * truth[:, 1:]).sum(axis=1) + rng.normal(0, noise, rows)
    return xy, X, y, truth
