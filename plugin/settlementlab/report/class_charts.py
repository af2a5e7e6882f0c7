"""Charts of amounts that are split by class."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from . import charts


def stacked_bars(
    labels: Sequence[str],
    amounts: np.ndarray,
    parts: Sequence[str],
    palette: Sequence[str],
    axis: str,
) -> Figure:
    """One horizontal bar for each row of `amounts`, the first on top, and a colour per column."""
    figure, axes = charts.canvas(0.9 + 0.25 * max(len(labels), len(parts)))
    places = np.arange(len(labels))
    starts = np.cumsum(amounts, axis=1) - amounts
    bars = [
        axes.barh(places, amount, left=start, color=colour, height=0.72)
        for amount, start, colour in zip(amounts.T, starts.T, palette, strict=True)
    ]
    axes.set_yticks(places, [charts.shorten(label) for label in labels])
    axes.set(xlabel=axis, ylim=(len(labels) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", integer=True)
    axes.legend(
        bars, [charts.shorten(p, 30) for p in parts], loc="upper left", bbox_to_anchor=(1, 1)
    )
    return figure
