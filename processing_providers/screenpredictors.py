from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, TextValue, Value
from .framework.parameters import Number


def declare() -> Declaration:
    return Declaration(
        name="screenpredictors",
        title=tr("Screen predictors"),
        group=Group.PREPARE,
        summary=tr("Finds predictors that repeat one another, and lists those to keep."),
        when=tr(
            "Use it before OLS, GWR or MGWR, which cannot tell overlapping predictors apart. With "
            "a township or county field it also finds statistics that were only copied down to "
            "the villages."
        ),
        reading=tr(
            "The table has a row for each predictor. A VIF near 1 means that it adds something of "
            "its own. If a field that matters to you is left out, remove the one that it repeats "
            "and run again."
        ),
        tags=tr("VIF, tolerance, collinearity, correlation, Pearson, Spearman, select"),
        limit=Limit(rows=1_000_000, fields=100),
        parameters=[
            common.villages_or_table(),
            common.predictors(),
            common.group(tr("Fields with one value in each group are set aside.")),
            Number(
                "MAX_CORRELATION",
                tr("Highest correlation allowed"),
                tr("Of two fields with a larger Pearson correlation, one is left out."),
                default=0.8,
                minimum=0.1,
                maximum=1,
                advanced=True,
            ),
            Number(
                "MAX_VIF",
                tr("Highest VIF allowed"),
                tr("10 is usual, and 5 is strict."),
                default=10,
                minimum=1.1,
                maximum=1_000_000,
                advanced=True,
            ),
        ],
        outputs=[
            TableOutput(
                "OUTPUT", tr("Screening"), tr("Each predictor's VIF, tolerance and decision.")
            ),
            TableOutput(
                "CORRELATIONS", tr("Correlations"), tr("Pearson's and Spearman's, for each pair.")
            ),
            common.report(),
            TextValue("RETAINED", tr("Retained predictors")),
            TextValue("GROUP_FIELDS", tr("Fields that are constant within groups")),
            Value("HIGHEST_VIF", tr("Highest VIF after screening")),
        ],
    )
