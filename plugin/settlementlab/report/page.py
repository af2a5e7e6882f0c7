"""A report as one offline HTML page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..protocol.text import tr
from .charts import to_svg
from .document import Caution, Chart, Grid, Report, Section
from .formatting import NOTHING, number

MOST_ROWS = 300
_FOLDED_FROM = 26
_NUMERIC_TEXT = re.compile(r"[<>(\[]? ?[−+-]?[0-9][0-9.,%−–+±* ()\[\]e-]*")


@dataclass(frozen=True)
class Record:
    """What it takes to repeat a run."""

    title: str
    subject: str
    locale: str
    log: Sequence[str | Caution]
    settings: Sequence[Sequence[str]]
    versions: Mapping[str, str]
    renamed: Mapping[str, str]


def render(report: Report, record: Record, main_map: Chart | None) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=to_svg, cell=_cell, kind=lambda block: type(block).__name__)
    environment.globals.update(numeric_columns=_numeric_columns)
    return environment.get_template("template.html").render(
        report=report,
        record=record,
        main_map=main_map,
        sections=[*report.sections, *_closing_sections(record)],
        most_rows=MOST_ROWS,
        folded_from=_FOLDED_FROM,
        finding_title=tr("Finding"),
        unfold=lambda count: tr("Show the table ({count} rows)", count=count),
        cut_short=tr("Only the first {count} rows are shown.", count=MOST_ROWS),
    )


def _closing_sections(record: Record) -> list[Section]:
    sections = [Section(tr("Choices and notices"), record.log)] if record.log else []
    if record.renamed:
        header = [tr("Name in the file"), tr("Full name")]
        key = Grid(header, [(short, full) for full, short in record.renamed.items()])
        sections.append(Section(tr("Key to field names"), [key]))
    settings = Grid([tr("Setting"), tr("Parameter"), tr("Value")], record.settings)
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    return [*sections, Section(tr("Settings and versions"), [settings, versions])]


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
