from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.elevation import ElevationModel
from .framework.outputs import LayerOutput, TextValue
from .framework.parameters import Number, Parameter
from .framework.sources import FieldName, FieldNames, Shapes, Source


def site_sources() -> list[Parameter]:
    """The surroundings of the villages, and how they are read. The workflow asks for them too."""
    window = Number(
        "RELIEF_WINDOW",
        tr("Relief window (metres)"),
        tr("The side of the square in which the lowest cell is taken from the highest."),
        default=1000,
        minimum=0,
        advanced=True,
    )
    elevation = tr("Gives elevation, slope, aspect and relief, from its first band.")
    distance = tr("Gives the distance to the nearest one.")
    return [
        ElevationModel("DEM", tr("Elevation model"), elevation, window),
        window,
        Number(
            "Z_FACTOR",
            tr("Metres per unit of height"),
            tr("0.3048 for an elevation model in feet."),
            default=1,
            minimum=0.0001,
            advanced=True,
        ),
        Source("RIVERS", tr("Rivers"), distance, Shapes.GEOMETRY, optional=True),
        _attribute("RIVER_FIELD", tr("Field of the nearest river"), "RIVERS"),
        Source("ROADS", tr("Roads"), distance, Shapes.GEOMETRY, optional=True),
        _attribute("ROAD_FIELD", tr("Field of the nearest road"), "ROADS"),
        Source("CITIES", tr("Cities"), distance, Shapes.GEOMETRY, optional=True),
        _attribute("CITY_FIELD", tr("Field of the nearest city"), "CITIES"),
        Source(
            "EVENTS",
            tr("Events, such as landslides"),
            tr("Gives the number of them around each village."),
            optional=True,
        ),
        Number(
            "RADIUS",
            tr("Radius for events (metres)"),
            tr("Events up to this distance from the village's centre are counted."),
            default=3000,
            minimum=1,
            advanced=True,
        ),
    ]


def _attribute(name: str, label: str, parent: str) -> FieldName:
    help = tr("Copied to each village, such as an order, a class or a size.")
    return FieldName(name, label, help, optional=True, parent=parent)


def declare() -> Declaration:
    return Declaration(
        name="deriveindicators",
        title=tr("Derive site indicators"),
        group=Group.PREPARE,
        summary=tr("Measures each village's terrain and its distance to rivers, roads and cities."),
        when=tr(
            "Use it to make predictors from the layers that you have. Each source is optional, "
            "and each may be in a CRS of its own. A polygon is measured from its centroid."
        ),
        reading=tr(
            "Distances are straight lines in metres. Aspect is the direction that a slope faces, "
            "clockwise from north. In a model, use its sine (east) and cosine (north), since "
            "359° lies next to 1°. Flat ground has no aspect, and 0 for both."
        ),
        tags=tr("DEM, elevation, slope, aspect, relief, distance, river, road, hazard"),
        limit=Limit(rows=500_000),
        parameters=[
            common.villages(),
            *site_sources(),
            FieldNames(
                "FIELDS",
                tr("Other predictors to list"),
                tr("For a model: fields of the villages to pass on with the new indicators."),
                optional=True,
                advanced=True,
            ),
            common.prefix(),
        ],
        outputs=[
            LayerOutput("OUTPUT", tr("Site indicators"), tr("The villages, with the indicators.")),
            common.report(),
            TextValue("INDICATOR_FIELDS", tr("Fields to use as predictors")),
        ],
    )
