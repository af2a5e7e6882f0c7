from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, TextValue, Value
from .framework.parameters import Flag, Number
from .framework.sources import FieldNames


def declare() -> Declaration:
    return Declaration(
        name="entropyindex",
        title=tr("Entropy-weighted index"),
        group=Group.PREPARE,
        summary=tr("Combines several indicators into one index, and grades each village."),
        when=tr(
            "Use it when several fields describe one thing, such as hollowing by people, houses "
            "and farmland, and you have no weights of your own. An indicator that sets the "
            "villages further apart gets more weight."
        ),
        reading=tr(
            "A higher index means more of what the indicators measure. The weights reflect "
            "spread, not importance, and they change with the study area: compare villages "
            "within one run."
        ),
        tags=tr("entropy, weights, composite index, hollowing, grade"),
        limit=Limit(rows=1_000_000),
        parameters=[
            common.villages_or_table(),
            FieldNames("FIELDS", tr("Indicators"), tr("The number fields to combine.")),
            FieldNames(
                "NEGATIVE",
                tr("Indicators where less means more"),
                tr("These are reversed: a low occupancy, for example, means deep hollowing."),
                optional=True,
            ),
            Number(
                "MILD_LIMIT",
                tr("Upper limit of the mild grade"),
                tr(
                    "For rates only, in their own unit, such as 5 for 5%. The weighted rate is "
                    "then mild up to this limit, moderate below the mean, and deep from the mean "
                    "up. Left empty, the grades are thirds."
                ),
            ),
            Flag(
                "RAW",
                tr("Weight the raw values"),
                tr("Keeps the index in the indicators' unit, which they must share."),
                advanced=True,
            ),
            Number(
                "SHIFT",
                tr("Shift"),
                tr("Added to the scaled values before the weights are found, as some studies do."),
                default=0,
                minimum=0,
                maximum=1,
                advanced=True,
            ),
            common.prefix(),
        ],
        outputs=[
            TableOutput("OUTPUT", tr("Index"), tr("The villages, with “index” and “grade”.")),
            TableOutput("WEIGHTS", tr("Weights"), tr("The entropy and weight of each indicator.")),
            common.report(),
            Value("MEAN_INDEX", tr("Mean index")),
            TextValue("INDEX_FIELD", tr("Name of the index field")),
        ],
    )
