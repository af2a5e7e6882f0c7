"""The report of the entropy-weighted index."""

from collections.abc import Sequence

import numpy as np

from ...data.labels import Labels
from ...protocol.text import tr
from ...report import charts
from ...report.document import Grid, Headline, Report, Section
from ...report.formatting import number, percent
from ...report.sheet import Sheet
from ...stats.arrays import Floats
from .entropy import EntropyWeights


def entropy_report(
    names: Sequence[str],
    fit: EntropyWeights,
    index: Floats,
    grades: Labels,
    weights: Sheet,
    mild_limit: float | None,
    mean_rate: float,
) -> Report:
    order = np.argsort(-fit.weights)
    counts = np.bincount(grades.codes, minlength=len(grades.levels))
    if mild_limit is None:
        grading = tr("The grades are thirds, as far as ties allow: they rank but do not judge.")
    elif mean_rate <= mild_limit:
        limit = number(mild_limit, trim=True)
        grading = tr("A weighted rate up to {limit} is mild, and a higher one deep.", limit=limit)
    else:
        grading = tr(
            "A weighted rate up to {limit} is mild, and one from the mean of {mean} up is deep.",
            limit=number(mild_limit, trim=True),
            mean=number(mean_rate),
        )
    finding = tr(
        "The index runs from {lowest} to {highest}. “{field}” sets the villages furthest apart, "
        "and carries {share} of the weight.",
        lowest=number(index.min()),
        highest=number(index.max()),
        field=names[order[0]],
        share=percent(fit.weights[order[0]]),
    )
    bars = charts.bars([names[i] for i in order], fit.weights[order], tr("Weight"))
    return Report(
        finding=[finding, grading],
        headlines=[
            Headline(tr("Grade: {grade}", grade=name), number(count), percent(count / len(index)))
            for name, count in zip(grades.names, counts, strict=True)
        ],
        sections=[
            Section(tr("Weights"), [charts.chart(bars), Grid.of(weights)]),
            Section(
                tr("Spread of the index"), [charts.chart(charts.histogram(index, tr("Index")))]
            ),
        ],
    )
