"""An algorithm's report, completed with the main map and what it takes to repeat the run."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from importlib import metadata

import numpy as np

from ..data.job import Job
from ..protocol.text import language, tr
from ..report.document import Block, Caution, Chart, Document, Grid, Report, Section
from .result import Result
from .settings import Settings

_LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "scikit-learn", "imbalanced-learn", "shap"),
    *("xgboost", "xgboost-cpu", "lightgbm", "catboost", "mgwr", "esda", "libpysal", "shapely"),
    "pyproj",
)


def finish_report(
    job: Job[Settings],
    result: Result,
    report: Report,
    log: Sequence[str | Caution],
    renamed: Mapping[str, str],
    versions: Mapping[str, str],
) -> Document:
    if result.sample and (missed := int(np.count_nonzero(result.sample.notes))):
        caution = tr(
            "{count:,} of the {total:,} villages could not be used, and have no result.",
            count=missed,
            total=len(job.input),
        )
        report = replace(report, finding=[*report.finding, Caution(caution)])
    report = _with_titles(report, job)
    subject = date.today().isoformat()
    if job.tables:
        subject = tr(
            "Layer “{layer}”, {count:,} villages, {date}",
            layer=job.input.name,
            count=len(job.input),
            date=subject,
        )
    main_map = _main_map(job, result)
    closing = [Section(tr("Choices and notices"), list(log))] if log else []
    if renamed:
        key = [(short, full) for full, short in renamed.items()]
        header = [tr("Name in the file"), tr("Full name")]
        closing.append(Section(tr("Key to field names"), [Grid(header, key)]))
    closing.append(_settings_section(job.settings, versions))
    return Document(tr(job.settings.title), subject, language(), report, main_map, closing)


def _with_titles(report: Report, job: Job[Settings]) -> Report:
    """An output table names fields as scripts need them; a reader gets their titles."""
    titles = {name: job.input.title(name) for name in job.settings.chosen_fields()}

    def titled(block: Block) -> Block:
        if not isinstance(block, Grid):
            return block
        rows = [[titles.get(c, c) if type(c) is str else c for c in row] for row in block.rows]
        return replace(block, rows=rows)

    sections = [replace(s, blocks=[titled(block) for block in s.blocks]) for s in report.sections]
    return replace(report, sections=sections)


def _settings_section(settings: Settings, versions: Mapping[str, str]) -> Section:
    values = {**vars(settings), "predictors": settings.ticked}
    rows = [(tr(p.label), p.name, p.show(values[p.keyword])) for p in settings.parameters()]
    used = {**versions, "Python": platform.python_version(), **_library_versions()}
    return Section(
        tr("Settings and versions"),
        [
            Grid([tr("Setting"), tr("Parameter"), tr("Value")], rows),
            ", ".join(f"{name} {version}" for name, version in used.items()),
        ],
    )


@cache
def _library_versions() -> dict[str, str]:
    return {n: found.version for n in _LIBRARIES for found in metadata.distributions(name=n)}


def _main_map(job: Job[Settings], result: Result) -> Chart | None:
    if result.style is None or job.input.geometry not in ("point", "polygon"):
        return None
    from ..report.charts import chart
    from ..report.maps import draw_map

    shapes, in_metres = job.drawable_shapes()
    if all(shape is None for shape in shapes):
        return None
    rows = result.sample.rows if result.sample else np.arange(len(shapes))
    left_out = np.delete(shapes, rows)
    return chart(draw_map(shapes[rows], result.style, left_out=left_out, in_metres=in_metres))
