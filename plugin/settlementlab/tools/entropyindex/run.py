from dataclasses import replace

import numpy as np

from ...data.fields import Field, FieldList
from ...data.job import Job
from ...data.labels import Labels
from ...data.sample import take_sample
from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...report import colours, styles
from ...report.document import Report
from ...report.sheet import Sheet
from ..result import Result
from .entropy import entropy_weights, rate_grades, thirds
from .settings import EntropyIndexSettings


def run(job: Job[EntropyIndexSettings]) -> Result:
    names = list(dict.fromkeys([*job.settings.fields, *job.settings.negative]))
    mild_limit = job.settings.mild_limit
    if job.settings.negative and (job.settings.raw or mild_limit is not None):
        raise Refusal(
            tr(
                "Raw values of “{field}” cannot be added to those that run the other way. Make "
                "a reversed field first, or clear the mild limit and “Weight the raw values”.",
                field=job.settings.negative[0],
            )
        )
    sample = take_sample(job, names, located=False, minimum=3)
    negative = np.isin(names, job.settings.negative)
    fit = entropy_weights(sample.X, names, negative=negative, shift=job.settings.shift)
    raw = sample.X @ fit.weights
    values = raw if job.settings.raw else fit.scaled @ fit.weights
    if mild_limit is None:
        grades = Labels(thirds(values), (tr("low"), tr("middle"), tr("high")))
    else:
        grades = Labels(rate_grades(raw, mild_limit), (tr("mild"), tr("moderate"), tr("deep")))

    index = Field("index", tr("Index") if job.settings.raw else tr("Index (0 to 1)"), values)
    grade = Field("grade", tr("Grade"), grades.decode(grades.codes))
    weights = Sheet.of(
        [
            Field("field", tr("Indicator"), names),
            Field("reversed", tr("Reversed"), negative),
            Field("entropy", tr("Entropy"), fit.entropy),
            Field("weight", tr("Weight"), fit.weights),
        ]
    )

    def report() -> Report:
        from .report import entropy_report

        return entropy_report(sample.titles, fit, values, grades, weights, mild_limit, raw.mean())

    palette = colours.ramp(colours.SEQUENTIAL[:4], 3)
    return Result(
        report=report,
        sample=sample,
        fields=[index, grade],
        style=replace(styles.sequential(index), tip=[grade, index]),
        views=[styles.categorical(grade, levels=grades.levels, palette=palette)],
        values={"MEAN_INDEX": values.mean(), "INDEX_FIELD": FieldList([index])},
        sheets={"WEIGHTS": weights},
    )
