"""Charts of an `Explanation`: importance, beeswarm and dependence."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ..data.predictors import Predictor
from ..protocol.text import tr
from ..stats.arrays import Floats, Ints
from ..stats.explanation import Explanation
from . import charts, colours
from .document import Chart, Gallery

MOST_PREDICTORS = 15
_MOST_DOTS = 2000
_MOST_LEVELS = 12
_LOW_TO_HIGH = LinearSegmentedColormap.from_list(
    "low to high", (colours.NEGATIVE[-1], "#b79ac9", colours.POSITIVE[-1])
).with_extremes(bad=colours.MISSING)


def importance(
    explanation: Explanation,
    names: Sequence[str],
    *,
    most: int = MOST_PREDICTORS,
) -> Chart:
    shown = explanation.ranking[:most]
    figure = charts.bars(
        [names[column] for column in shown],
        explanation.importance[shown],
        tr("Mean size of contribution (SHAP)"),
    )
    return charts.chart(
        figure, tr("The longer the bar, the more the prediction depends on that factor.")
    )


def beeswarm(
    explanation: Explanation,
    predictors: Sequence[Predictor],
    X: Floats,
    *,
    most: int = MOST_PREDICTORS,
    title: str = "",
) -> Chart:
    """`X` has the rows and columns of the explanation. Gaps and categories are grey."""
    shown, rows = explanation.ranking[:most], _thinned(len(X))
    values = explanation.values[np.ix_(rows, shown)].T
    heights = [place + _swarm(line) for place, line in enumerate(values)]
    shades = [_shades(predictors[column], X[rows, column]) for column in shown]

    figure, axes = charts.canvas(1.0 + 0.33 * len(shown))
    axes.axvline(0, color=colours.INK, linewidth=0.6, zorder=0)
    _shaded_dots(axes, values.ravel(), np.ravel(heights), np.ravel(shades), tr("Factor's value"))
    axes.set_yticks(range(len(shown)), [charts.shorten(predictors[c].title) for c in shown])
    axes.set(xlabel=tr("Contribution (SHAP)"), ylim=(len(shown) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    if title:
        figure.suptitle(charts.shorten(title, 80), x=0.01, ha="left", size=10, weight="bold")
    return charts.chart(
        figure,
        tr(
            "Each dot is a feature. Red dots on the right mean that high values go with a higher "
            "prediction. Gaps and categories are grey."
        ),
    )


def dependence(
    explanation: Explanation,
    predictors: Sequence[Predictor],
    X: Floats,
    *,
    most: int = 6,
    partners: Sequence[int] | Ints | None = None,
) -> Gallery:
    """Contribution against value, for the leading predictors.

    `partners` gives, for each predictor, the column that colours its dots.
    """
    rows = _thinned(len(X))
    lowest, highest = explanation.values[rows].min(), explanation.values[rows].max()
    gallery = []
    for column in explanation.ranking[:most]:
        colouring = None
        if partners is not None:
            partner = predictors[partners[column]]
            colouring = (partner.title, _shades(partner, X[rows, partners[column]]))
        values = explanation.values[rows, column]
        figure = _dependence(predictors[column], X[rows, column], values, colouring)
        # On a scale of its own, noise would look as strong as the leading factor.
        figure.axes[0].update_datalim([(1, lowest), (1, highest)], updatex=False)
        gallery.append(charts.chart(figure))
    return Gallery(gallery)


def _dependence(
    predictor: Predictor, x: Floats, values: Floats, colouring: tuple[str, Floats] | None
) -> Figure:
    figure, axes = charts.canvas(2.7, charts.SMALL_WIDTH)
    axes.axhline(0, color=colours.INK, linewidth=0.6, zorder=0)
    known = x[np.isfinite(x)]
    if predictor.levels is not None:
        x = _category_axis(axes, x, [str(level) for level in predictor.levels])
    elif len(known) and known.min() > 0 and known.max() > 30 * np.median(known):
        # A few towns would otherwise squeeze every village against the axis.
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.minorticks_off()
    else:
        axes.locator_params(axis="x", nbins=4)
    if colouring:
        _shaded_dots(axes, x, values, colouring[1], charts.shorten(colouring[0], 28))
    else:
        charts.dots(axes, x, values)
    axes.set(xlabel=charts.shorten(predictor.title), ylabel=tr("Contribution (SHAP)"))
    return figure


def _category_axis(axes: Axes, codes: Floats, labels: Sequence[str]) -> Floats:
    """Label the axis with the commonest categories, and give each dot a place near its own."""
    counts = np.bincount(codes[np.isfinite(codes)].astype(int), minlength=len(labels))
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
    places = np.full(len(codes), np.nan)
    for place, code in enumerate(shown):
        places[codes == code] = place
    ticks = [charts.shorten(labels[code], 14) for code in shown]
    axes.set_xticks(range(len(shown)), ticks, rotation=35, ha="right", rotation_mode="anchor")
    return places + np.random.default_rng(0).uniform(-0.25, 0.25, len(codes))


def _shaded_dots(axes: Axes, x: Floats, y: Floats, shades: Floats, label: str) -> None:
    look = {"cmap": _LOW_TO_HIGH, "vmin": 0, "vmax": 1, "plotnonfinite": True}
    marks = charts.dots(axes, x, y, c=shades, s=7, alpha=0.8, **look)
    key = axes.figure.colorbar(marks, ax=axes, aspect=35, pad=0.02)
    key.set_ticks([0, 1], labels=[tr("low"), tr("high")])
    key.set_label(label, labelpad=-10)
    key.ax.spines[:].set_visible(False)


def _shades(predictor: Predictor, values: Floats) -> Floats:
    """Ranks from 0 to 1, so that a skewed predictor uses the whole ramp."""
    known = np.sort(values[np.isfinite(values)])
    if predictor.levels is not None or not len(known) or known[0] == known[-1]:
        return np.full(len(values), np.nan)
    ranks = np.searchsorted(known, values) + np.searchsorted(known, values, side="right")
    ranks = np.where(np.isfinite(values), ranks, np.nan)
    return np.asarray((ranks - np.nanmin(ranks)) / (np.nanmax(ranks) - np.nanmin(ranks)))


def _swarm(values: Floats) -> Floats:
    """Offsets that make the line of dots thicker where they crowd."""
    bins = ((values - values.min()) / (np.ptp(values) or 1) * 40).astype(int)
    crowding = np.bincount(bins)[bins]
    spread = np.random.default_rng(0).uniform(-0.38, 0.38, len(values))
    return np.asarray(spread * crowding / crowding.max())


def _thinned(count: int) -> Ints:
    return np.random.default_rng(0).permutation(count)[:_MOST_DOTS]
