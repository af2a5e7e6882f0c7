from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import LayerOutput, RasterOutput, TableOutput, TextValue, Value
from .framework.parameters import Choice, Number
from .framework.sources import FieldName


def bandwidth() -> Number:
    help = tr(
        "How far a village's neighbourhood reaches. Left empty, it is chosen from the number and "
        "spread of the villages."
    )
    return Number("BANDWIDTH", tr("Bandwidth (metres)"), help, minimum=0)


def declare() -> Declaration:
    return Declaration(
        name="lookde",
        title=tr("Leave-one-out kernel density"),
        group=Group.PATTERNS,
        summary=tr("Measures how closely the other villages cluster around each village."),
        when=tr(
            "Use it to map clusters, or to turn village points into an outcome that other "
            "algorithms can explain. Unlike a heatmap, it does not count the village itself."
        ),
        reading=tr(
            "“loo_kde” is the number of other villages per km², with near ones counting most. "
            "It is too low at the edge of the study area if villages beyond it are not in the "
            "layer. The report shows whether another bandwidth would change the ranking."
        ),
        tags=tr("density, KDE, heatmap, clustering, points"),
        limit=Limit(rows=2_000_000),
        parameters=[
            common.villages(),
            bandwidth(),
            FieldName(
                "WEIGHT",
                tr("Weight"),
                tr("A field such as households. Left empty, each village counts once."),
                optional=True,
            ),
            Choice(
                "KERNEL",
                tr("Kernel of the raster"),
                tr(
                    "The quartic kernel ends at the bandwidth, as in a heatmap. The villages' own "
                    "values always use the Gaussian."
                ),
                {"gaussian": tr("Gaussian"), "bisquare": tr("Quartic")},
                advanced=True,
            ),
            Number(
                "CELL_SIZE",
                tr("Cell size of the raster (metres)"),
                tr("Left empty, the raster is 500 to 2,000 cells across."),
                minimum=0,
                advanced=True,
            ),
            common.prefix(),
        ],
        outputs=[
            LayerOutput("OUTPUT", tr("Village density"), tr("The villages, with “loo_kde”.")),
            RasterOutput(
                "RASTER", tr("Density surface"), tr("The density of all villages, per km².")
            ),
            TableOutput(
                "SENSITIVITY",
                tr("Sensitivity"),
                tr("Agreement with other bandwidths, and with stacked points counted once."),
            ),
            common.report(),
            Value("BANDWIDTH", tr("Bandwidth (metres)")),
            Value("MEAN_DENSITY", tr("Mean density")),
            TextValue("DENSITY_FIELD", tr("Name of the density field")),
        ],
    )
