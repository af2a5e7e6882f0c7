"""The parts of a report. All text is plain; the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..tools.result import Sheet


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str = ""
    """Such as "held-out" or "in-sample", or an interval."""


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Chart:
    figure: "Figure"
    caption: str = ""


@dataclass(frozen=True)
class Gallery:
    """Small charts or maps, side by side."""

    charts: Sequence[Chart]


@dataclass(frozen=True)
class Grid:
    """A table. Numbers are formatted and aligned; None and NaN show as a dash."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    bold_row: int | None = None
    digits: int = 3

    @staticmethod
    def of(sheet: "Sheet", caption: str = "", bold_row: int | None = None) -> "Grid":
        rows = list(zip(*(field.values for field in sheet.fields), strict=True))
        return Grid([field.alias for field in sheet.fields], rows, caption, bold_row)


Block = str | Caution | Chart | Gallery | Grid


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """The template adds the main map, the log, the settings and the versions."""

    finding: Sequence[str | Caution]
    """A few sentences in plain words."""
    headlines: Sequence[Headline] = ()
    sections: Sequence[Section] = ()
