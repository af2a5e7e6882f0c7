"""The synthetic county's surveys as an office would keep them."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ...protocol.text import tr
from ...report.sheet import Sheet

_NAMING = ("township", "name", "code")
_MOST_HOUSEHOLDS = 200_000


def village_workbook(villages: Sheet, rng: np.random.Generator) -> bytes:
    """With titles and a total, codes as numbers, and the faults that docs/methods/demo.md lists."""
    columns = [
        *_NAMING,
        *(c for c in villages.frame if c not in (*_NAMING, "district", "true_type")),
    ]
    frame = villages.frame[columns].astype(object).map(_as_typed)
    outdated, missing, twice = np.split(rng.choice(len(frame), 8, replace=False), [4, 6])
    frame.loc[outdated, "code"] += 500_000
    again = frame.loc[twice].copy()
    again.loc[twice[0], "population"] = 55
    frame = pd.concat([frame.drop(index=missing), again]).sort_index(kind="stable")
    people = int(pd.to_numeric(frame["population"], errors="coerce").clip(lower=0).sum())
    rows: list[list[object]] = [
        [tr("No."), *(villages.titles[column] for column in columns)],
        *([number, *cells] for number, cells in enumerate(frame.to_numpy().tolist(), 1)),
        [tr("Total"), *(people if column == "population" else None for column in columns)],
    ]
    return _workbook(tr("Village survey"), rows)


def household_workbook(villages: Sheet, population: np.ndarray, rng: np.random.Generator) -> bytes:
    """One home in twelve. Each stands empty with its village's rate of empty homes."""
    share = min(1 / 36, _MOST_HOUSEHOLDS / population.sum())
    village = np.repeat(np.arange(len(population)), np.ceil(population * share).astype(int))
    count = len(village)

    def rate(field: str) -> np.ndarray:
        return np.asarray(villages[field][village] / 100)

    def answers(chance: np.ndarray) -> np.ndarray:
        return np.where(rng.random(count) < chance, tr("yes"), tr("no"))

    members = 1 + rng.poisson(2.2, count)
    walls = [tr("Brick"), tr("Concrete"), tr("Earth")]
    frame = pd.DataFrame(
        {
            tr("No."): np.arange(count) + 1,
            **{villages.titles[field]: villages[field][village] for field in _NAMING},
            tr("Members"): members,
            tr("Members away"): rng.binomial(members, rate("hollow_pop")),
            tr("Home empty"): answers(rate("hollow_hou")),
            tr("Land abandoned"): answers(rate("hollow_lan")),
            tr("Walls"): rng.choice(walls, count, p=[0.55, 0.3, 0.15]),
        }
    )
    return _workbook(tr("Household survey"), [list(frame), *frame.to_numpy().tolist()])


def _as_typed(cell: object) -> object:
    """A spreadsheet stores as a number what looks like one."""
    if not isinstance(cell, str):
        return None if pd.isna(cell) else cell
    is_number = cell.isascii() and cell.removeprefix("-").replace(".", "", 1).isdecimal()
    return float(cell) if is_number else cell


def _workbook(title: str, rows: Iterable[Sequence[object]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book, file = Workbook(), io.BytesIO()
    sheet = book.active
    sheet.title = title
    for row in ([title], [tr("Note: synthetic data, which describes no real place")], *rows):
        sheet.append(row)
    sheet.merge_cells(f"A1:{get_column_letter(sheet.max_column)}1")
    sheet["A1"].font, sheet.freeze_panes = Font(bold=True, size=14), "A4"
    for cell in sheet[3]:
        cell.font, cell.alignment = Font(bold=True), Alignment(wrap_text=True, vertical="center")
        sheet.column_dimensions[cell.column_letter].width = 15
    for cell in sheet["D"][3:]:
        cell.number_format = "0"
    book.save(file)
    return file.getvalue()
