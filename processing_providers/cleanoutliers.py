from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, TextValue, Value
from .framework.parameters import Choice, Flag
from .framework.sources import FieldNames, Shapes, Source


def declare() -> Declaration:
    return Declaration(
        name="cleanoutliers",
        title=tr("Clean outliers"),
        group=Group.PREPARE,
        summary=tr(
            "Blanks the typing errors in a survey, flags odd values, and lists each change."
        ),
        when=tr(
            "Use it first on any table that was typed by hand. It finds text among numbers, "
            "missing-value codes and slipped decimal points by itself. With rules, it also finds "
            "values that a field may not hold, such as 2 in a 0/1 field."
        ),
        reading=tr(
            "The chosen fields come back under their own names, with errors as NULL. The table of "
            "changes keeps each original text. Flagged values are unusual but were kept: check "
            "them. Save the rules used, edit them, and give them back for a stricter run."
        ),
        tags=tr("clean, outliers, survey, errors, missing values, rules, IQR, z-score"),
        limit=Limit(rows=500_000),
        parameters=[
            common.villages_or_table(),
            FieldNames("FIELDS", tr("Fields to clean"), tr("The survey's indicators.")),
            Source(
                "RULES",
                tr("Rules"),
                tr(
                    "A table with a row for each field, and the columns field, minimum, maximum, "
                    "allowed, missing and kind (amount, binary, ordinal or nominal). A field with "
                    "no rule gets an inferred one."
                ),
                Shapes.ANY,
                optional=True,
                all_fields=True,
            ),
            Flag(
                "TEMPLATE",
                tr("Use the indicator template"),
                tr(
                    "Built-in rules for 32 common village indicators, matched by their English or "
                    "Chinese names, such as aging_rate or 老龄化率. Your own rules go first."
                ),
            ),
            Choice(
                "METHOD",
                tr("Unusual values"),
                tr(
                    "The two tests are: outside 1.5 IQR of the quartiles, and |z| > 3. On the raw "
                    "scale they also blank true extremes, such as the highest villages."
                ),
                {
                    "flag": tr("Keep and flag them, allowing for skew"),
                    "published": tr("Blank those that fail both tests (published rule)"),
                    "either": tr("Blank those that fail either test"),
                },
                advanced=True,
            ),
            Choice(
                "FILL",
                tr("Gaps"),
                tr(
                    "The classification copes with gaps, so filling is rarely needed. Grades and "
                    "codes are filled with their commonest value."
                ),
                {
                    "none": tr("Leave them empty"),
                    "mean": tr("Fill with the mean"),
                    "median": tr("Fill with the median"),
                },
                advanced=True,
            ),
            common.prefix(),
        ],
        outputs=[
            TableOutput("OUTPUT", tr("Cleaned survey"), tr("The villages, with clean fields.")),
            TableOutput(
                "CHANGES",
                tr("Changes"),
                tr("Each cell that was changed or flagged, with its original text and the reason."),
                by_default=True,
            ),
            TableOutput(
                "RULES_USED",
                tr("Rules used"),
                tr("The given and inferred rules. Save them as CSV or XLSX to edit in Excel."),
            ),
            common.report(),
            Value("BLANKED", tr("Values blanked")),
            Value("FLAGGED", tr("Values flagged and kept")),
            TextValue("NOMINAL_FIELDS", tr("Fields of unordered codes")),
        ],
    )
