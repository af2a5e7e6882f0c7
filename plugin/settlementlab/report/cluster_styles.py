"""LISA and hot-spot classes in words and colours."""

import numpy as np

from ..data.fields import Field
from ..protocol.text import tr
from ..stats.arrays import Bools, Ints
from ..stats.moran import LocalMoran
from . import styles
from .colours import NEGATIVE, POSITIVE
from .styles import Style

_NOT_SIGNIFICANT, _ISLAND = "#f4f1ea", "#5f5f5f"


def lisa_style(local: LocalMoran, title: str) -> Style:
    """Its field is `lisa_class`."""
    # In the order of `Cluster`.
    classes = {
        tr("Not significant"): _NOT_SIGNIFICANT,
        tr("High-High"): POSITIVE[2],
        tr("Low-Low"): NEGATIVE[2],
        tr("High-Low"): "#f4a582",
        tr("Low-High"): "#92c5de",
        tr("No neighbours"): _ISLAND,
    }
    meanings = {
        tr("High-High"): tr("High among high"),
        tr("Low-Low"): tr("Low among low"),
        tr("High-Low"): tr("High among low"),
        tr("Low-High"): tr("Low among high"),
    }
    names = np.array(list(classes), dtype=object)
    field = Field("lisa_class", tr("LISA cluster"), names[local.cluster])
    shown = names[[1, 2, 3, 4, 0, 5] if local.counts[-1] else [1, 2, 3, 4, 0]].tolist()
    palette = [classes[name] for name in shown]
    return styles.categorical(field, title, levels=shown, labels=dict(meanings), palette=palette)


def hot_spot_style(level: Ints, alone: Bools, title: str) -> Style:
    """Its field is `gi_class`."""
    confidences = (99, 95, 90)
    levels = [
        *(tr("Hot spot ({percent}% confidence)", percent=percent) for percent in confidences),
        tr("Not significant"),
        *(tr("Cold spot ({percent}% confidence)", percent=p) for p in confidences[::-1]),
        tr("No neighbours"),
    ]
    classes = np.array(levels, dtype=object)[np.where(alone, -1, 3 - level)]
    return styles.categorical(
        Field("gi_class", tr("Hot or cold spot"), classes),
        title,
        levels=levels if alone.any() else levels[:-1],
        palette=[*POSITIVE[::-1], _NOT_SIGNIFICANT, *NEGATIVE, _ISLAND],
    )
