from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import Destination, LayerOutput, RasterOutput, TableOutput, Value
from .framework.parameters import Choice, Flag, Number, Parameter
from .framework.sources import FieldName

LIMIT = Limit(rows=100_000, fields=31)


def declare() -> Declaration:
    return Declaration(
        name="gwr",
        title=tr("Geographically weighted regression (GWR)"),
        group=Group.EXPLAIN,
        summary=tr("Maps how the link between an outcome and each predictor changes by place."),
        when=tr(
            "Use it when one equation for the whole region seems too simple. It fits a regression "
            "around every village, with nearer villages counting more. If the predictors may act "
            "over different distances, use MGWR."
        ),
        reading=reading(),
        tags=tr("GWR, local regression, bandwidth, coefficients, Poisson, logistic"),
        limit=LIMIT,
        parameters=[
            common.villages(),
            common.target(),
            common.predictors(),
            Choice(
                "FAMILY",
                tr("Kind of outcome"),
                tr("Counts and 0/1 outcomes are fitted by the mgwr package, which is slower."),
                {
                    "gaussian": tr("An amount (Gaussian)"),
                    "poisson": tr("A count (Poisson)"),
                    "logistic": tr("0 or 1 (logistic)"),
                },
            ),
            FieldName(
                "EXPOSURE",
                tr("Exposure of a count"),
                tr("What the count is out of, such as the number of houses. It is the offset."),
                optional=True,
                advanced=True,
            ),
            *kernel_parameters(),
            Number(
                "BANDWIDTH",
                tr("Bandwidth"),
                tr("In neighbours, or in metres if fixed. Left empty, AICc chooses it."),
                minimum=0,
                advanced=True,
            ),
            Number(
                "MIN_BANDWIDTH",
                tr("Smallest bandwidth"),
                tr("The search starts here. Left empty: 40 neighbours, and 2 more for each term."),
                minimum=0,
                advanced=True,
            ),
            Number(
                "MAX_BANDWIDTH",
                tr("Largest bandwidth"),
                tr("The search ends here. Left empty, it takes in the whole layer."),
                minimum=0,
                advanced=True,
            ),
            *closing_parameters(),
        ],
        outputs=[
            *shared_outputs(tr("GWR coefficients")),
            Value("BANDWIDTH", tr("Bandwidth")),
        ],
    )


def reading() -> str:
    return tr(
        "Each “b_” field is a local coefficient: red where the predictor goes with a higher "
        "outcome, blue with a lower one, and faded where that could be chance. These are "
        "associations, not causes. A small bandwidth means that the link changes over short "
        "distances. Distrust the coefficients where “local_cn” is above 30."
    )


def kernel_parameters() -> list[Parameter]:
    return [
        Flag(
            "STANDARDIZE",
            tr("Standardise the fields"),
            tr("Coefficients are then in standard deviations, and comparable between predictors."),
            default=True,
            advanced=True,
        ),
        Choice(
            "KERNEL",
            tr("Kernel"),
            tr("How weight falls with distance. Bisquare reaches zero at the bandwidth."),
            {
                "bisquare": tr("Bisquare"),
                "gaussian": tr("Gaussian"),
                "exponential": tr("Exponential"),
            },
            advanced=True,
        ),
        Choice(
            "BANDWIDTH_TYPE",
            tr("Bandwidth type"),
            tr("A count of neighbours reaches further where villages are sparse."),
            {"adaptive": tr("Adaptive (neighbours)"), "fixed": tr("Fixed distance (metres)")},
            advanced=True,
        ),
    ]


def closing_parameters() -> list[Parameter]:
    return [
        Choice(
            "ENGINE",
            tr("Engine"),
            tr("The statistics are the same. The mgwr package repeats published searches, slowly."),
            {"own": tr("Built-in"), "mgwr": tr("The mgwr package")},
            advanced=True,
        ),
        Choice(
            "PRECISION",
            tr("Exact or approximate"),
            tr(
                "Automatic is exact up to 5,000 features for GWR and 2,000 for MGWR. Above that it "
                "is approximate, and the report says how far."
            ),
            {"automatic": tr("Automatic"), "exact": tr("Exact"), "approximate": tr("Approximate")},
            advanced=True,
        ),
        Number(
            "CELL_SIZE",
            tr("Cell size of the raster (metres)"),
            tr("Left empty, it follows the size of the area."),
            minimum=0,
            advanced=True,
        ),
        common.seed(),
        common.prefix(),
    ]


def shared_outputs(title: str) -> list[Destination | Value]:
    return [
        LayerOutput(
            "OUTPUT",
            title,
            tr("The villages, with each term's coefficient, standard error, t and significance."),
        ),
        TableOutput(
            "BANDWIDTHS",
            tr("Bandwidths"),
            tr("For each term: its bandwidth, with an interval, and its coefficient's spread."),
        ),
        RasterOutput("RASTER", tr("Coefficient surfaces"), tr("One band for each coefficient.")),
        common.report(),
        common.model(),
        Value("AICC", tr("AICc")),
        Value("R2", tr("R² (in-sample)")),
        Value("ENP", tr("Effective number of parameters")),
    ]
