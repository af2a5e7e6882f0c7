"""A task's report, completed with the main map and the record of the run."""

import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from ..data.job import Job
from ..protocol.text import tr
from ..report.document import Caution, Chart, Report
from ..tools.result import Result

_LIBRARIES = (
    *("numpy", "scipy", "numba", "sklearn", "xgboost", "lightgbm", "catboost"),
    *("mgwr", "spreg", "shapely", "pyproj"),
)


def report_page(
    job: Job,
    result: Result,
    report: Report,
    log: Sequence[str | Caution],
    renamed: Mapping[str, str],
) -> str:
    from ..report.page import Record, render

    if result.sample and len(result.sample) < len(job.input):
        missed = tr(
            "{count:,} of the {total:,} features could not be used, and have no result.",
            count=len(job.input) - len(result.sample),
            total=len(job.input),
        )
        report = replace(report, finding=[*report.finding, Caution(missed)])
    main_map = _main_map(job, result)
    subject = date.today().isoformat()
    if job.tables:
        subject = tr(
            "Layer “{layer}”, {count:,} features, {date}",
            layer=job.input.name,
            count=len(job.input),
            date=subject,
        )
    versions = {**job.versions, "Python": platform.python_version(), **_library_versions()}
    record = Record(job.title, subject, job.locale, log, job.settings, versions, renamed)
    return render(report, record, main_map)


def _library_versions() -> dict[str, str]:
    """Of the libraries that this run loaded."""
    return {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}


def _main_map(job: Job, result: Result) -> Chart | None:
    if result.style is None or job.input.geometry not in ("point", "polygon"):
        return None
    from ..report.maps import draw_map

    shapes, in_metres = job.drawable_shapes()
    if all(shape is None for shape in shapes):
        return None
    rows = result.sample.rows if result.sample else np.arange(len(shapes))
    left_out = np.delete(shapes, rows)
    return Chart(draw_map(shapes[rows], result.style, left_out=left_out, in_metres=in_metres))
