"""A report as one offline HTML page."""

import re
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..protocol.text import tr
from .document import Document, Grid
from .formatting import NOTHING, number

MOST_ROWS = 300
_FOLDED_FROM = 26
_NUMERIC_TEXT = re.compile(r"[<>(\[]? ?[−+-]?[0-9][0-9.,%−–+±* ()\[\]e-]*")


def render(document: Document) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=_cell, kind=lambda block: type(block).__name__)
    environment.globals.update(numeric_columns=_numeric_columns)
    return environment.get_template("template.html").render(
        document=document,
        report=document.report,
        sections=[*document.report.sections, *document.closing],
        most_rows=MOST_ROWS,
        folded_from=_FOLDED_FROM,
        finding_title=tr("Finding"),
        unfold=lambda count: tr("Show the table ({count} rows)", count=count),
        cut_short=tr("Only the first {count} rows are shown.", count=MOST_ROWS),
    )


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return tr("yes") if value else tr("no")
    if isinstance(value, int | float | np.number):
        return number(value.item() if isinstance(value, np.number) else value, digits)
    return NOTHING if value is None else str(value)


def _numeric_columns(grid: Grid) -> list[bool]:
    def numeric(value: Any) -> bool:
        blank = value is None or (isinstance(value, str) and value in ("", NOTHING))
        return blank or isinstance(value, Real) or bool(_NUMERIC_TEXT.fullmatch(str(value)))

    return [all(numeric(row[column]) for row in grid.rows) for column in range(len(grid.header))]
