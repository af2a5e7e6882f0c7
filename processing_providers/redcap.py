from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from ..plugin.settlementlab.tools.redcap.settings import RedcapSettings
from .framework import common
from .framework.declaration import Declaration, Group
from .framework.outputs import (
    LayerOutput,
    TableOutput,
    Value,
)


def declare() -> Declaration:
    return Declaration(
        settings=RedcapSettings,
        group=Group.ZONE,
        when=tr(
            "Use it to draw zones that can each have one policy. Zone by the SHAP fields of a "
            "model to group villages where the same factors go with the outcome, or by any "
            "indicators to group villages that are alike."
        ),
        reading=tr(
            "Zone 1 has the most villages. Each zone's profile names the fields that set it "
            "apart. The ratio is the share of all variation that lies between the zones: the "
            "nearer to 1, the more alike the villages within a zone."
        ),
        tags=tr("REDCAP, SKATER, regionalisation, zones, districts, clustering, contiguity"),
        outputs=[
            LayerOutput("OUTPUT", tr("Villages by zone"), tr("The villages, with “zone”.")),
            LayerOutput(
                "ZONE_POLYGONS",
                tr("Zones"),
                tr("One labelled polygon for each zone, with its profile."),
                by_default=True,
            ),
            TableOutput("PROFILES", tr("Zone profiles"), tr("The profiles as a plain table.")),
            common.report(),
            Value("ZONE_COUNT", tr("Number of zones")),
            Value("RATIO", tr("Between-zone share of the sum of squares")),
        ],
    )
