"""Maps in reports, drawn from the same styles as the layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.path import Path

from ..protocol.text import tr
from ..stats.arrays import Bools, Floats, Objects
from . import charts, colours
from .formatting import number
from .styles import Mark, Style

_MOST_POINTS = 60_000
_MOST_LEGEND_ENTRIES = 20


def draw_map(
    shapes: Objects,
    style: Style,
    *,
    small: bool = False,
    left_out: Objects | None = None,
    in_metres: bool = True,
) -> Figure:
    """`shapes` follow the rows of the style's field. Those in `left_out` are grey."""
    blank = np.empty(0, dtype=object) if left_out is None else left_out
    extra = np.zeros(len(blank), dtype=bool)
    positions = np.r_[style.positions(), np.full(len(blank), -1)]
    faded, flagged = (np.r_[_marked(m, len(shapes)), extra] for m in (style.faded, style.flagged))
    everything = np.r_[shapes, blank]
    fills = to_rgba_array([*(entry.colour for entry in style.classes), colours.MISSING])[positions]
    fills[faded, 3] = colours.FADED_OPACITY

    west, south, east, north = shapely.total_bounds(everything)
    span = max(east - west, north - south) or 1.0
    tall = np.clip((north - south) / max(east - west, span / 10), 0.45, 1.05)
    width = charts.SMALL_WIDTH if small else charts.WIDTH
    figure, axes = charts.canvas(width * tall * 0.72 + 0.6, width)
    shown = ~(shapely.is_missing(everything) | shapely.is_empty(everything))
    if shapely.get_dimensions(everything).max() == 2:
        _polygons(axes, everything[shown], fills[shown], flagged[shown], span)
    else:
        _points(axes, everything[shown], fills[shown], flagged[shown], width)
    if style.label:
        _labels(axes, shapes, style.label.values)

    pad = span * 0.02
    axes.set(xlim=(west - pad, east + pad), ylim=(south - 4 * pad, north + pad), aspect="equal")
    axes.set_axis_off()
    figure.suptitle(charts.shorten(style.title, 52 if small else 95), x=0.01, ha="left", size=10)
    if in_metres:
        _scale_bar(axes, west, south - 3 * pad, span)
    _legend(figure, style, bool((positions[shown] < 0).any()), small)
    return figure


def _marked(mark: Mark | None, count: int) -> Bools:
    if mark is None:
        return np.zeros(count, dtype=bool)
    return np.asarray(np.asarray(mark.field.values, dtype=object) == mark.value)


def _polygons(axes: Axes, shapes: Objects, fills: Floats, flagged: Bools, span: float) -> None:
    outlines = shapely.orient_polygons(shapely.simplify(shapes, span / 2000))
    parts, owner_of_part = shapely.get_parts(outlines, return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    vertices, ring_of_vertex = shapely.get_coordinates(rings, return_index=True)
    codes = np.where(np.diff(ring_of_vertex, prepend=-1), Path.MOVETO, Path.LINETO)
    cuts = np.searchsorted(owner_of_part[part_of_ring][ring_of_vertex], np.arange(1, len(shapes)))
    paths = [Path(*p) for p in zip(np.split(vertices, cuts), np.split(codes, cuts), strict=True)]

    def add(chosen: list[Path], **look: Any) -> None:
        axes.add_collection(PathCollection(chosen, rasterized=len(shapes) > 100, **look))

    add(paths, facecolors=fills, edgecolors="#00000038", linewidths=min(0.6, 7 / len(paths) ** 0.5))
    if flagged.any():
        marked = [paths[row] for row in np.flatnonzero(flagged)]
        add(marked, facecolors="none", edgecolors="black", linewidths=0.6, hatch="/////")


def _points(axes: Axes, shapes: Objects, fills: Floats, flagged: Bools, width: float) -> None:
    step = -(-len(shapes) // _MOST_POINTS)
    if step > 1:
        axes.set_title(tr("One feature in {step} is drawn", step=step), loc="right", size=7.5)
    x, y = shapely.get_coordinates(shapely.centroid(shapes[::step])).T
    size = float(np.clip(300 * width**2 / len(x), 1.5, 36))
    edges = np.where(flagged[::step], "#000000ff", "#00000050")
    widths = np.where(flagged[::step], 1.1, 0.25 * (len(x) < 5000))
    charts.dots(
        axes, x, y, c=fills[::step], s=size, alpha=None, edgecolors=edges, linewidths=widths
    )


def _labels(axes: Axes, shapes: Objects, texts: Sequence[Any] | np.ndarray) -> None:
    # A box, not a halo: matplotlib draws outlined text as curves, in a font with no Chinese.
    box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "boxstyle": "round,pad=0.2"}
    for place, text in zip(shapely.point_on_surface(shapes), texts, strict=True):
        axes.text(place.x, place.y, str(text), ha="center", va="center", bbox=box, weight="bold")


def _scale_bar(axes: Axes, x: float, y: float, span: float) -> None:
    magnitude = 10 ** np.floor(np.log10(span / 5))
    length = max(step * magnitude for step in (1, 2, 5) if step * magnitude <= span / 4.99)
    axes.plot([x, x + length], [y, y], color=colours.INK, linewidth=1.6, solid_capstyle="butt")
    text = f"{number(length / 1000, trim=True)} km"
    axes.text(x + length + span / 80, y, text, va="center", fontsize=7.5)


def _legend(figure: Figure, style: Style, has_missing: bool, small: bool) -> None:
    entries: list[tuple[str, dict[str, Any]]]
    entries = [(entry.label, {"facecolor": entry.colour}) for entry in style.classes]
    if len(entries) > _MOST_LEGEND_ENTRIES:
        entries[_MOST_LEGEND_ENTRIES:] = [("…", {"facecolor": "none", "edgecolor": "none"})]
    if style.faded:
        entries.append((style.faded.label, {"facecolor": colours.FADED_SWATCH}))
    if style.flagged:
        hatched = {"facecolor": "none", "edgecolor": "black", "hatch": "/////"}
        entries.append((style.flagged.label, hatched))
    if has_missing:
        entries.append((style.missing or tr("No result"), {"facecolor": colours.MISSING}))
    outline: dict[str, Any] = {"edgecolor": "#777777", "linewidth": 0.4}
    figure.legend(
        [Patch(**(outline | look)) for _, look in entries],
        [charts.shorten(label, 22 if small else 44) for label, _ in entries],
        loc="outside right center",
        fontsize=7 if small else 8.5,
        handlelength=1.2,
        handleheight=1.2,
        borderpad=0,
    )
