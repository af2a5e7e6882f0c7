"""Why a village has its result: a waterfall of contributions, and the firm ones in words."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...settlementlab.protocol.record import RunRecord
from ...settlementlab.protocol.text import tr
from .county import County
from .runs import Runs, Values, is_supported, result, shown

_MOST_STEPS, _MOST_SENTENCES = 7, 3
# The end of a classifier's reason, as in "Income: 9,100, low (+12.3 points)".
_POINTS = re.compile(r"(.*?) ?[(（]([+\-−]\d+\.\d)[^()（）]*[)）]", re.DOTALL)


@dataclass(frozen=True)
class Step:
    label: str
    change: float
    is_firm: bool
    field: str = ""


@dataclass(frozen=True)
class Waterfall:
    start_label: str
    steps: Sequence[Step]
    end_label: str
    end: float

    @property
    def start(self) -> float:
        return self.end - sum(step.change for step in self.steps)


@dataclass(frozen=True)
class Reasons:
    sentences: Sequence[str] = ()
    waterfall: Waterfall | None = None
    from_model: bool = True


def find_reasons(runs: Runs, values: Values, county: County, row: int) -> Reasons:
    """From the latest run that explains this village."""
    for record in runs.records:
        if result(record, "reason_1", values) is not None:
            return _of_type(record, values)
        if result(record, "predicted", values) is None:
            continue
        if "shap_base" in record.results:
            return _of_number(runs, record, values, county, _shap_steps(runs, record, values))
        if "b_intercept" in record.results and "standardize" in record.settings:
            steps = _regression_steps(runs, record, values, county, row)
            return _of_number(runs, record, values, county, steps)
    return Reasons(_what_stands_out(runs, values, county, row), from_model=False)


def _of_type(record: RunRecord, values: Values) -> Reasons:
    texts = [text for n in "123" if (text := result(record, f"reason_{n}", values))]
    found = filter(None, map(_POINTS.fullmatch, texts))
    steps = [Step(match[1], float(match[2].replace("−", "-")), True) for match in found]
    predicted, confidence = (result(record, r, values) for r in ("class_pred", "class_conf"))
    sentences = [tr("What speaks most for {type}:", type=shown(predicted)), *texts]
    if not steps or confidence is None:
        return Reasons(sentences)
    end = tr("Probability of {type} (%)", type=shown(predicted))
    return Reasons(sentences, Waterfall(tr("Without these reasons"), steps, end, 100 * confidence))


def _shap_steps(runs: Runs, record: RunRecord, values: Values) -> list[Step]:
    steps, fields = [], runs.predictors(record)
    for role, stored in record.results.items():
        kind, _, name = role.partition("_")
        if kind != "shap" or name == "base" or values[stored] is None:
            continue
        if name == "location" and name not in fields:
            steps.append(Step(tr("The place itself"), values[stored], False))
            continue
        is_firm = is_supported(record, name) and result(record, f"firm_{name}", values) != 0
        field = fields.get(name, "")
        steps.append(Step(runs.titles.get(field, name), values[stored], is_firm, field))
    return steps


def _regression_steps(
    runs: Runs, record: RunRecord, values: Values, county: County, row: int
) -> list[Step]:
    """Each local coefficient times the village's departure from the mean."""
    fitted = np.isfinite(county.columns[record.results["predicted"]].values)

    def spread(field: str) -> float:
        is_scaled = record.settings["standardize"]
        return float(np.nanstd(county.columns[field].values[fitted])) if is_scaled else 1.0

    target = record.input("target")
    if target is None:
        return []
    scale = spread(target) if _family(record) == "gaussian" else 1.0
    steps = []
    for name, field in runs.predictors(record).items():
        x, coefficient = county.columns[field].values, result(record, f"b_{name}", values)
        if coefficient is not None and np.isfinite(x[row]) and spread(field):
            change = coefficient * (x[row] - np.nanmean(x[fitted])) / spread(field) * scale
            is_firm = is_supported(record, name) and result(record, f"sig_{name}", values) == 1
            steps.append(Step(runs.titles[field], float(change), is_firm, field))
    return steps


def _of_number(
    runs: Runs, record: RunRecord, values: Values, county: County, steps: list[Step]
) -> Reasons:
    steps = sorted(steps, key=lambda step: -abs(step.change))
    end, label = result(record, "predicted", values), runs.titles[record.results["predicted"]]
    family = _family(record)
    if family != "gaussian":
        # Such a model adds up its contributions before it turns them into a count or a chance.
        odds = end if family == "poisson" else end / max(1 - end, 1e-12)
        scale = tr("logarithm") if family == "poisson" else tr("log-odds")
        end, label = math.log(max(odds, 1e-12)), f"{label} ({scale})"
    sentences = [_sentence(step, values, county) for step in steps if step.is_firm and step.field]
    sentences = sentences[:_MOST_SENTENCES] or [tr("No factor has firm support in this village.")]
    if len(steps) > _MOST_STEPS + 1:
        rest = steps[_MOST_STEPS:]
        title = tr("{count} other factors", count=len(rest))
        steps = [*steps[:_MOST_STEPS], Step(title, sum(step.change for step in rest), False)]
    is_local = "b_intercept" in record.results
    start = tr("An average village in this place") if is_local else tr("An average village")
    return Reasons(sentences, Waterfall(start, steps, label, end))


def _sentence(step: Step, values: Values, county: County) -> str:
    facts = {
        "field": step.label,
        "value": shown(values[step.field]),
        "usual": county.usual[step.field],
        "amount": shown(abs(step.change)),
    }
    if step.change > 0:
        return tr(
            "{field} is {value} (usual: {usual}), which raises the prediction by {amount}.", **facts
        )
    return tr(
        "{field} is {value} (usual: {usual}), which lowers the prediction by {amount}.", **facts
    )


def _what_stands_out(runs: Runs, values: Values, county: County, row: int) -> list[str]:
    """Where no model explains the result, as for zones of plain fields or for an index."""
    found = []
    for field in runs.indicators:
        column = county.columns[field]
        own, known = column.values[row], column.values[np.isfinite(column.values)]
        if column.labels or not np.isfinite(own):
            continue
        below, above = (min(float(side.mean()), 0.99) for side in (known < own, known > own))
        facts = {"field": runs.titles[field], "value": shown(values[field])}
        if below >= above:
            text = tr(
                "{field} is {value}, higher than in {share:.0%} of villages.", share=below, **facts
            )
        else:
            text = tr(
                "{field} is {value}, lower than in {share:.0%} of villages.", share=above, **facts
            )
        found.append((max(below, above), text))
    return [text for _, text in sorted(found, reverse=True)[:_MOST_SENTENCES]]


def _family(record: RunRecord) -> str:
    return str(record.settings.get("family", "gaussian"))
