from __future__ import annotations

from ...protocol.text import later
from .. import common
from ..parameters import (
    FieldName,
)
from ..settings import Limit, VillageSettings


class AutocorrelationSettings(common.NeighbourSettings, VillageSettings):
    """
    >>> county = settlementlab.demodata(villages=150, messy=False).layer
    >>> spots = settlementlab.autocorrelation(county, target="hollow_pop")
    >>> spots.values["MORAN_I"] > 0
    True
    """

    title = later("Spatial autocorrelation and hot spots")
    summary = later("Tests whether similar values lie together, and maps where they do.")
    limit = Limit(rows=500_000)

    input = common.villages()
    target = FieldName(later("Field"), later("The number to test, such as a vacancy rate."))
    neighbours = common.neighbours(
        later("Automatic means touching polygons (queen), or the k nearest points."), advanced=False
    )
    correct = common.correct()
    seed = common.seed()
    prefix = common.prefix()
