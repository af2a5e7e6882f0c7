from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from . import gwr
from .framework import common
from .framework.declaration import Declaration, Group
from .framework.outputs import TableOutput
from .framework.parameters import Flag, Number, Text


def declare() -> Declaration:
    return Declaration(
        name="mgwr",
        title=tr("Multiscale geographically weighted regression (MGWR)"),
        group=Group.EXPLAIN,
        summary=tr("Maps each predictor's link with an outcome, at that predictor's own scale."),
        when=tr(
            "Use it to learn which links are local and which hold across the whole region. Unlike "
            "GWR, it finds a separate bandwidth for each predictor."
        ),
        reading=gwr.reading(),
        tags=tr("MGWR, GWR, multiscale, local regression, bandwidth, coefficients"),
        limit=gwr.LIMIT,
        parameters=[
            common.villages(),
            common.target(),
            common.predictors(),
            Flag(
                "AUDIT",
                tr("Audit the search"),
                tr(
                    "Searches from several starts and lower bounds, lists the runs, and keeps the "
                    "best that converged clear of its bound. It takes about ten times as long."
                ),
            ),
            *gwr.kernel_parameters(),
            Text(
                "BANDWIDTH",
                tr("Bandwidths"),
                tr(
                    "In neighbours, or in metres if fixed. Give one for all terms, or a list such "
                    "as “60; auto; 300” with the intercept first. Left empty, AICc chooses them."
                ),
                advanced=True,
            ),
            Text(
                "MIN_BANDWIDTH",
                tr("Smallest bandwidths"),
                tr("One for all terms, or a list with the intercept first. Empty: 42 neighbours."),
                advanced=True,
            ),
            Text(
                "MAX_BANDWIDTH",
                tr("Largest bandwidths"),
                tr(
                    "One for all terms, or a list with the intercept first. Empty: the whole layer."
                ),
                advanced=True,
            ),
            Text(
                "AUDIT_BOUNDS",
                tr("Lower bounds to audit"),
                tr("A list such as “5; 20; 60”. Empty: 5, 10, 20, 42 and 80 neighbours."),
                advanced=True,
            ),
            Text(
                "AUDIT_STARTS",
                tr("Starting bandwidths to audit"),
                tr("A list. Empty: GWR's bandwidth, half of the features, and four fifths."),
                advanced=True,
            ),
            Number(
                "DAMPING",
                tr("Damping"),
                tr(
                    "Draws the built-in engine's coefficients towards the global ones. Left empty, "
                    "it is 0, or 0.01 where the fit would otherwise be unstable."
                ),
                minimum=0,
                maximum=1,
                advanced=True,
            ),
            *gwr.closing_parameters(),
        ],
        outputs=[
            *gwr.shared_outputs(tr("MGWR coefficients")),
            TableOutput("AUDIT_RUNS", tr("Audit runs"), tr("One row for each run of the audit.")),
        ],
    )
