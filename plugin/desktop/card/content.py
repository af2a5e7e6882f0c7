"""What the card says about one village, as plain data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...settlementlab.protocol.messages import NOTE
from ...settlementlab.protocol.record import RunRecord
from ...settlementlab.protocol.text import listed, tr
from .county import County
from .reasons import Reasons, find_reasons
from .runs import Runs, Values, code_text, result, shown

# Of each group, the first that a run has. Other runs show what their map and its tip show.
_HEADLINES = (
    ("class_final", "class_pred", "class"),
    ("index",),
    ("grade",),
    *((role,) for role in ("change", "index_before", "index_after", "grade_before", "grade_after")),
    ("zone", "zone_name"),
    ("strategy",),
    ("predicted",),
    ("gi_class",),
)


@dataclass(frozen=True)
class Fact:
    title: str
    text: str
    colour: str = ""


@dataclass(frozen=True)
class Indicator:
    field: str
    title: str
    own: str
    township: str
    county: str
    is_yes_no: bool


@dataclass(frozen=True)
class Card:
    name: str
    whereabouts: str
    facts: Sequence[Fact]
    certainty: Sequence[str]
    reasons: Reasons
    indicators: Sequence[Indicator]
    has_township: bool


def make_card(runs: Runs, values: Values, county: County, feature_id: int) -> Card:
    row = county.rows[feature_id]
    name, key, group = (code_text(values.get(f)) for f in (runs.name, runs.key, runs.group))
    township = runs.township(name, group, key)
    neighbours = county.townships == county.townships[row]

    def indicator(field: str) -> Indicator:
        column, own = county.columns[field], shown(values[field])
        if column.is_yes_no and values[field] is not None:
            own = tr("yes") if column.values[row] else tr("no")
        return Indicator(
            field,
            runs.titles[field],
            own,
            column.usual(neighbours),
            county.usual[field],
            column.is_yes_no,
        )

    certainty = [line for record in runs.analyses for line in _certainty(record, values, county)]
    return Card(
        name=name or key or tr("Village {n}", n=feature_id),
        whereabouts=" · ".join(filter(None, [township, key if name else ""])),
        facts=_facts(runs, values),
        certainty=[*certainty, *filter(None, [values.get(NOTE)])],
        reasons=find_reasons(runs, values, county, row),
        indicators=[indicator(field) for field in runs.indicators],
        has_township=bool(group),
    )


def plausible_types(record: RunRecord, values: Values) -> list[str]:
    types = str(result(record, "class_set", values)).split(";")
    return [tr("Plausible types: {types}.", types=listed(types))] if len(types) > 1 else []


def _facts(runs: Runs, values: Values) -> list[Fact]:
    ranked: dict[str, int] = {}
    for record in runs.analyses:
        own = {}
        for rank, roles in enumerate(_HEADLINES):
            if field := next(filter(None, map(record.results.get, roles)), None):
                observed = record.input("target") if roles == ("predicted",) else None
                own.update(dict.fromkeys(filter(None, [observed, field]), rank))
        for style in () if own else record.styles[:1]:
            own = dict.fromkeys(
                [style["field"], *(tip[0] for tip in style["tip"])], len(_HEADLINES)
            )
        ranked = {**own, **ranked}
    facts, types = [], set()
    for field in sorted(ranked, key=ranked.__getitem__):
        value = values[field]
        # The classifier and the summary after it both hold the type.
        if value is not None and not (ranked[field] == 0 and value in types):
            types.add(value)
            facts.append(Fact(runs.titles[field], *runs.legend_entry(field, value)))
    return facts or [Fact(tr("Result"), tr("No result"))]


def _certainty(record: RunRecord, values: Values, county: County) -> Iterator[str]:
    if result(record, "class_conf", values) is not None:
        yield from _certainty_of_type(record, values)
    if result(record, "predicted", values) is not None:
        yield from _certainty_of_number(record, values, county)
    if (stability := result(record, "zone_stability", values)) is not None:
        yield tr("It stays in its zone in {share:.0%} of repeated zonings.", share=stability)


def _certainty_of_type(record: RunRecord, values: Values) -> Iterator[str]:
    if result(record, "verified", values):
        yield tr("Its type was verified in the field.")
    elif result(record, "class_cv", values) is not None:
        yield tr("Its type was given, not predicted.")
    yield tr(
        "The model gives {type} a probability of {share:.0%}.",
        type=shown(result(record, "class_pred", values)),
        share=min(result(record, "class_conf", values), 0.99),
    )
    yield from plausible_types(record, values)
    if why := result(record, "review_why", values):
        yield tr("Worth a field visit: {why}.", why=why.rstrip(".。"))
    if result(record, "applies", values) == 0:
        yield tr("It is far from the labelled villages, or unlike them.")


def _certainty_of_number(record: RunRecord, values: Values, county: County) -> Iterator[str]:
    low, high = (result(record, f"predicted_{end}", values) for end in ("low", "high"))
    if low is not None and high is not None:
        yield tr("90% interval: {low} to {high}.", low=shown(low), high=shown(high))
    target, held_out = record.input("target"), record.results.get("predicted_cv")
    if target is None:
        return
    predicted = county.columns[held_out or record.results["predicted"]].values
    errors = np.abs(county.columns[target].values - predicted)
    if not np.isfinite(errors).any():
        return
    error = shown(float(np.nanquantile(errors, 0.9)))
    if held_out:
        yield tr(
            "A model that had not seen this village predicted {value}. For 9 villages in 10, such "
            "predictions are off by {error} or less.",
            value=shown(values[held_out]),
            error=error,
        )
    else:
        yield tr(
            "For 9 villages in 10, the fit is off by {error} or less. That is in-sample: new "
            "villages would be further off.",
            error=error,
        )
