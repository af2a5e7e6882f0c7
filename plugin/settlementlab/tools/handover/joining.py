"""The reports of a layer's runs as one document, behind a page that sums them up."""

from dataclasses import replace
from datetime import date

from ...protocol.record import RunRecord
from ...protocol.text import language, tr
from ...report.document import Document, Report, Section
from ...report.packing import unpack_document
from ...report.sheet import Sheet
from .lists import printed_lists
from .maps import Maps
from .methods import methods_paragraph
from .results import Results
from .summary import summarise


def joined_document(results: Results, villages: Sheet, maps: Maps | None, title: str) -> Document:
    reported = [run for run in results.runs if run.report]
    # The main map stands on the first page, and not again.
    chapters = [_chapter(run, maps, run is results.main_run) for run in reported]
    summary = summarise(results)
    main = results.main_run
    # Any other kind of result is summed up by its own report.
    own = chapters[-1] if chapters else None
    is_told = summary.found and main.algorithm not in ("scenario", "comparesurveys")
    finding = summary.found if is_told or own is None else own.report.finding
    main_map = maps.chart(main) if maps else None
    parts = {
        tr("Where"): summary.where,
        tr("How sure we are"): summary.sure,
        tr("What to do"): summary.to_do,
    }
    sections = [Section(name, blocks) for name, blocks in parts.items() if blocks and is_told]
    if main_map:
        sections.append(Section(tr("Map"), [main_map]))
    methods = Document(tr("Methods"), "", language(), Report([methods_paragraph(results.runs)]))
    subject = tr("{count:,} villages, {date}", count=len(results.table), date=date.today())
    return Document(
        title or tr("Findings on the villages"),
        subject,
        language(),
        Report(finding, sections=sections),
        chapters=[methods, *chapters],
        lists=printed_lists(results, villages),
    )


def _chapter(run: RunRecord, maps: Maps | None, is_main: bool) -> Document:
    document = unpack_document(run.report)
    if maps and document.main_map:
        redrawn = None if is_main else maps.chart(run) or document.main_map
        return replace(document, main_map=redrawn)
    return document
