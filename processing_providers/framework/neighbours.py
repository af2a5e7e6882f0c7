"""The choice of neighbours, the same in every algorithm that has one."""

from __future__ import annotations

from ...plugin.settlementlab.protocol.text import tr
from .parameters import Choice, Flag, Integer, Number, Parameter


def neighbours(automatic: str, *, advanced: bool = True) -> list[Parameter]:
    """`automatic` is a sentence on what the automatic choice is."""
    options = {
        "automatic": tr("Automatic"),
        "nearest": tr("k nearest"),
        "queen": tr("Polygons that touch (queen)"),
        "rook": tr("Polygons that share a border (rook)"),
        "band": tr("Within a distance"),
    }
    return [
        Choice("NEIGHBOURS", tr("Neighbours"), automatic, options, advanced),
        Integer(
            "K",
            tr("Number of nearest neighbours"),
            tr("Used where the neighbours are the k nearest."),
            default=8,
            minimum=1,
            maximum=1000,
            advanced=True,
        ),
        Number(
            "DISTANCE",
            tr("Neighbour distance (metres)"),
            tr("Used with “Within a distance”. 0 is the least that gives all a neighbour."),
            default=0,
            minimum=0,
            advanced=True,
        ),
    ]


def model_neighbours() -> list[Parameter]:
    return neighbours(tr("Automatic means the k nearest, for polygons too."))


def correction() -> Flag:
    help = tr(
        "Testing every village marks about 1 in 20 by chance alone. This false-discovery "
        "correction keeps such mistakes to about 1 in 20 of those marked."
    )
    return Flag("CORRECT", tr("Correct for multiple tests"), help, True, advanced=True)
