from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group
from .framework.outputs import LayerOutput, RasterOutput
from .framework.parameters import Flag, Integer


def declare() -> Declaration:
    return Declaration(
        name="demodata",
        title=tr("Create demo county"),
        group=Group.START,
        summary=tr("Makes a synthetic county to try the tools on. No real place is described."),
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
        crs="EPSG:4549",
        parameters=[
            Integer(
                "VILLAGES",
                tr("Number of villages"),
                tr("The county keeps its size, so more villages are smaller."),
                default=700,
                minimum=30,
                maximum=200_000,
                advanced=True,
            ),
            Flag(
                "MESSY",
                tr("Add typing errors and gaps to the survey"),
                tr("Without them, the survey needs no cleaning."),
                default=True,
                advanced=True,
            ),
            common.seed(),
        ],
        outputs=[
            LayerOutput("OUTPUT", tr("Demo villages"), tr("Polygons with the survey.")),
            LayerOutput("RIVERS", tr("Demo rivers"), tr("Lines with a river order."), True),
            LayerOutput("ROADS", tr("Demo roads"), tr("Lines with a road class."), True),
            LayerOutput("CITIES", tr("Demo towns"), tr("Three points."), True),
            LayerOutput("HAZARDS", tr("Demo landslides"), tr("Points on steep ground."), True),
            RasterOutput("DEM", tr("Demo elevation"), tr("Heights in 100 m cells."), True),
        ],
    )
