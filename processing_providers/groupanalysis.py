from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, Value
from .framework.parameters import Choice
from .framework.sources import FieldNames


def declare() -> Declaration:
    return Declaration(
        name="groupanalysis",
        title=tr("Group-level associations"),
        group=Group.EXPLAIN,
        summary=tr("Relates the outcome to county or township statistics, one row for each."),
        when=tr(
            "Use it for figures that are known only by county or township, such as GDP. Copied "
            "to every village, they would look like far more evidence than they are."
        ),
        reading=tr(
            "Spearman's rho runs from −1 to 1, and takes one field at a time. The regression "
            "takes them together. With few groups, trust only what stays when any one group is "
            "left out. What holds for groups need not hold for their villages."
        ),
        tags=tr("county, township, ecological, aggregate, Spearman, OLS, HC3"),
        limit=Limit(rows=1_000_000, fields=50),
        parameters=[
            common.villages_or_table(),
            common.target(),
            common.group(tr("The field that says which group a village is in."), optional=False),
            FieldNames(
                "FIELDS",
                tr("Group-level fields"),
                tr("Such as county GDP. A field that varies within a group is averaged."),
                optional=True,
            ),
            Choice(
                "STATISTIC",
                tr("Outcome of a group"),
                tr("What the map shows and the regression explains."),
                {"mean": tr("Mean"), "median": tr("Median"), "count": tr("Number of villages")},
                advanced=True,
            ),
        ],
        outputs=[
            TableOutput(
                "OUTPUT", tr("Groups"), tr("Each group's count, mean and median, and its fields.")
            ),
            TableOutput(
                "CORRELATIONS",
                tr("Correlations"),
                tr("Spearman's rho of each field with the mean, the median and the count."),
            ),
            TableOutput(
                "COEFFICIENTS", tr("Coefficients"), tr("Standardised OLS, with HC3 errors.")
            ),
            TableOutput(
                "SENSITIVITY", tr("Sensitivity"), tr("The coefficients with each group left out.")
            ),
            common.report(),
            Value("GROUP_COUNT", tr("Number of groups")),
            Value("R2", tr("In-sample R²")),
        ],
    )
