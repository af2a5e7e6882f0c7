from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from ..plugin.settlementlab.tools.demodata.settings import DemoDataSettings
from .framework.declaration import Declaration, Group
from .framework.outputs import (
    LayerOutput,
    RasterOutput,
)


def declare() -> Declaration:
    return Declaration(
        settings=DemoDataSettings,
        group=Group.START,
        when=tr(
            "Start here. The villages have a survey with typing errors, a policy type for half "
            "of them, and three hollowing rates. Terrain, rivers, roads, towns and landslides "
            "are there for the clustering workflow."
        ),
        reading=tr(
            "Hollowing rises with the distance to town and above 500 m, and falls with tourism. "
            "Farmland lowers it in the east and raises it in the west; “noise” does nothing. "
            "Keep “true_type” out of the predictors: it is there to check a classification."
        ),
        tags=tr("demo, example, sample, synthetic, tutorial"),
        outputs=[
            LayerOutput("OUTPUT", tr("Demo villages"), tr("Polygons with the survey.")),
            LayerOutput("RIVERS", tr("Demo rivers"), tr("Lines with a river order."), True),
            LayerOutput("ROADS", tr("Demo roads"), tr("Lines with a road class."), True),
            LayerOutput("CITIES", tr("Demo towns"), tr("Three points."), True),
            LayerOutput("HAZARDS", tr("Demo landslides"), tr("Points on steep ground."), True),
            RasterOutput("DEM", tr("Demo elevation"), tr("Heights in 100 m cells."), True),
        ],
    )
