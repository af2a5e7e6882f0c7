from dataclasses import replace

import numpy as np

from ..analysis.entropy import entropy_weights, rate_grades, thirds
from ..errors import Refusal
from ..reports import colours
from ..reports.document import Report
from ..text import tr
from ..worker import styles
from ..worker.job import Job
from ..worker.labels import Labels
from ..worker.result import Field, FieldList, Result, Sheet
from ..worker.sample import take_sample


def run(job: Job) -> Result:
    names = list(dict.fromkeys([*job["FIELDS"], *job["NEGATIVE"]]))
    mild_limit = job["MILD_LIMIT"]
    if job["NEGATIVE"] and (job["RAW"] or mild_limit is not None):
        raise Refusal(
            tr(
                "Raw values of “{field}” cannot be added to those that run the other way. Make "
                "a reversed field first, or clear the mild limit and “Weight the raw values”.",
                field=job["NEGATIVE"][0],
            )
        )
    sample = take_sample(job, names, located=False, minimum=3)
    negative = np.isin(names, job["NEGATIVE"])
    fit = entropy_weights(sample.X, names, negative=negative, shift=job["SHIFT"])
    raw = sample.X @ fit.weights
    values = raw if job["RAW"] else fit.scaled @ fit.weights
    if mild_limit is None:
        grades = Labels(thirds(values), (tr("low"), tr("middle"), tr("high")))
    else:
        grades = Labels(rate_grades(raw, mild_limit), (tr("mild"), tr("moderate"), tr("deep")))

    index = Field("index", tr("Index") if job["RAW"] else tr("Index (0 to 1)"), values)
    grade = Field("grade", tr("Grade"), grades.decode(grades.codes))
    weights = Sheet(
        [
            Field("field", tr("Indicator"), names),
            Field("reversed", tr("Reversed"), negative),
            Field("entropy", tr("Entropy"), fit.entropy),
            Field("weight", tr("Weight"), fit.weights),
        ]
    )

    def report() -> Report:
        from ..reports.entropy import entropy_report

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
