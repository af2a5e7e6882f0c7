"""The colours of settlement types, the same on every map and chart."""

from . import colours


def class_colours(count: int) -> list[str]:
    """A third paler than the usual ones, so that black hatching stands out on each."""
    return [colours.ramp((colour, "#ffffff"), 4)[1] for colour in colours.distinct(count)]
