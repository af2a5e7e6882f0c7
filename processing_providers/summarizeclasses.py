from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.neighbours import neighbours
from .framework.outputs import TableOutput, Value
from .framework.parameters import Flag
from .framework.sources import FieldName, Shapes, Source


def declare() -> Declaration:
    return Declaration(
        name="summarizeclasses",
        title=tr("Summarize classes"),
        group=Group.CLASSIFY,
        summary=tr("Counts the types in each township, measures their patches, adds strategies."),
        when=tr(
            "Use it after “Classify settlements”, to turn the types into a plan by township and "
            "to compare the map before and after."
        ),
        reading=tr(
            "A patch is a set of neighbouring villages of one type. Fewer, larger patches and "
            "more like neighbours mean a more coherent map, not a more accurate one."
        ),
        tags=tr("summary, township, composition, patches, strategy, plan"),
        limit=Limit(rows=500_000),
        parameters=[
            common.villages_or_table(),
            FieldName("TARGET", tr("Type"), tr("The field to summarise, such as “class_final”.")),
            FieldName(
                "BEFORE",
                tr("Type before"),
                tr("The types that were known at first, to compare with."),
                optional=True,
            ),
            common.group(tr("The types are counted in each.")),
            Source(
                "STRATEGIES",
                tr("Strategies"),
                tr("A table with the columns class and strategy."),
                Shapes.ANY,
                optional=True,
                all_fields=True,
            ),
            Flag(
                "TEMPLATE",
                tr("Use the strategy template"),
                tr(
                    "Built-in strategies for the four policy types, matched by their English or "
                    "Chinese names. A table of your own replaces them."
                ),
            ),
            *neighbours(tr("Automatic means polygons that touch, or points joined in triangles.")),
            common.prefix(),
        ],
        outputs=[
            TableOutput(
                "OUTPUT", tr("Village plan"), tr("The villages, with their patch and strategy.")
            ),
            TableOutput(
                "COMPOSITION",
                tr("Types by group"),
                tr("The count and share of each type in each group."),
                by_default=True,
            ),
            TableOutput(
                "PATTERN", tr("Patches"), tr("Patches and like neighbours, before and after.")
            ),
            common.report(),
            Value("PATCH_COUNT", tr("Patches")),
            Value("LIKE_SHARE", tr("Share of like neighbours")),
        ],
    )
