"""A document as one run of headings and blocks, so that every writer has the same order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..protocol.text import tr
from .document import Block, Chart, Document, Gallery, Grid, Headline, Section


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    new_page: bool = False


@dataclass(frozen=True)
class Headlines:
    items: Sequence[Headline]


Part = Heading | Headlines | Block


def outline(document: Document) -> list[Part]:
    """With the lists of villages and the settings, which are not numbered."""
    parts = numbered_parts(document)
    if document.lists:
        parts += [Heading(tr("Lists of villages"), 1, new_page=True), *_parts(document.lists, 2)]
    parts += _parts(document.closing, 1)
    if document.chapters:
        parts.append(Heading(tr("Record of the run"), 1, new_page=True))
    for chapter in document.chapters:
        blocks = [block for section in chapter.closing for block in section.blocks]
        parts += [Heading(chapter.title, 2), *blocks] if blocks else []
    return parts


def numbered_parts(document: Document) -> list[Part]:
    """The findings and their evidence. Tables and figures have the same numbers in each format."""
    parts: list[Part] = [Heading(tr("Finding"), 1), *_body(document, 1)]
    for chapter in document.chapters:
        parts += [Heading(chapter.title, 1), *_body(chapter, 2)]
    tables, figures = iter(range(1, 10**6)), iter(range(1, 10**6))

    heading = ""

    def figure(chart: Chart) -> Chart:
        label = tr("Figure {number}.", number=next(figures))
        return replace(chart, caption=f"{label.strip()} {chart.caption or heading}")

    for place, part in enumerate(parts):
        if isinstance(part, Heading):
            heading = part.text
        elif isinstance(part, Grid):
            label = tr("Table {number}.", number=next(tables))
            parts[place] = replace(part, caption=f"{label.strip()} {part.caption or heading}")
        elif isinstance(part, Chart):
            parts[place] = figure(part)
        elif isinstance(part, Gallery):
            parts[place] = Gallery([figure(chart) for chart in part.charts])
    return parts


def charts_of(document: Document) -> Iterator[Chart]:
    """In the order of their numbers."""
    for part in numbered_parts(document):
        if isinstance(part, Chart | Gallery):
            yield from part.charts if isinstance(part, Gallery) else [part]


def _body(document: Document, level: int) -> Iterator[Part]:
    yield from document.report.finding
    if document.report.headlines:
        yield Headlines(document.report.headlines)
    if document.main_map:
        yield document.main_map
    yield from _parts(document.report.sections, level)


def _parts(sections: Sequence[Section], level: int) -> Iterator[Part]:
    for section in sections:
        yield Heading(section.title, level)
        yield from section.blocks
