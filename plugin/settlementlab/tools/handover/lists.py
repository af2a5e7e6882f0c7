"""The lists of villages: the whole, and one for each township."""

from collections.abc import Sequence

import numpy as np

from ...data.fields import Field
from ...protocol.messages import NOTE
from ...protocol.text import tr
from ...report.document import Grid, Section
from ...report.sheet import Sheet
from .results import Results

# A page has room for the result and its first reason; the workbook has all.
_ONLY_IN_EXCEL = (
    *("reason_2", "reason_3", "review", "zone_name", "zone_stability", "strategy"),
    *("minutes", "road_km", "nearest", "outside"),
)


def village_list(results: Results) -> Sheet:
    table, everyone = results.table, np.arange(len(results.table))
    naming = results.job.villages.columns(everyone)
    if not any(column.name in ("village", "code") for column in naming):
        naming.insert(0, Field("feature", tr("Feature id"), table.ids))
    notes = [
        Field(NOTE, tr("Note"), table.cells(field))
        for field in table.text_fields
        if field.casefold() == NOTE and table.frame[field].notna().any()
    ]
    return Sheet.of([*naming, *results.listed, *notes])


def by_township(results: Results, villages: Sheet) -> list[tuple[str, Grid]]:
    if results.townships is None:
        return []
    whole = Grid.of(villages.without("group"))
    members = results.townships.groupby(results.townships).indices
    return [
        (name, Grid(whole.header, [whole.rows[row] for row in rows]))
        for name, rows in members.items()
    ]


def printed_lists(results: Results, villages: Sheet) -> Sequence[Section]:
    unprinted = [run.results.get(role, "") for run in results.runs for role in _ONLY_IN_EXCEL]
    printed = villages.without(*unprinted, NOTE)
    if not any(column.name in printed.frame for column in results.listed):
        printed = villages.without(NOTE)
    grids = by_township(results, printed) or [(tr("All villages"), Grid.of(printed))]
    return [Section(name, [grid]) for name, grid in grids]
