"""A classification in the user's own words: its result fields, its table and its map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...data.fields import Field
from ...data.labels import Label
from ...data.sample import Sample
from ...protocol.text import tr
from ...report import styles
from ...report.class_colours import class_colours
from ...report.formatting import number
from ...report.sheet import Sheet
from ...stats.arrays import Bools, Floats, Ints, Objects
from ...stats.explanation import Explanation
from ..result import shap_fields
from .classifier import Classified

REASONS = 3


@dataclass(frozen=True)
class Wording:
    """`thirds` has the two values that cut each predictor's labelled values into thirds."""

    classes: Sequence[Label]
    titles: Sequence[str]
    thirds: Floats
    yes_no: Bools

    @classmethod
    def learn(cls, sample: Sample) -> "Wording":
        known = [column[~np.isnan(column)] for column in sample.X[sample.classes.codes >= 0].T]
        return cls(
            classes=list(sample.classes.levels),
            titles=sample.titles,
            thirds=np.array(
                [np.quantile(k if len(k) else [np.nan], [1 / 3, 2 / 3]) for k in known]
            ),
            yes_no=np.array([set(np.unique(k)) == {0, 1} for k in known]),
        )

    @property
    def class_names(self) -> list[str]:
        return [str(label) for label in self.classes]

    def labels(self, codes: Ints) -> Objects:
        return np.array([*self.classes, None], dtype=object)[codes]

    def describe(self, sample: Sample, row: int, column: int) -> str:
        title, value = self.titles[column], float(sample.X[row, column])
        levels = sample.predictors[column].levels
        if np.isnan(value):
            return tr("{field}: no value", field=title)
        if levels is not None:
            return tr("{field}: {value}", field=title, value=levels[int(value)])
        if self.yes_no[column] and value in (0, 1):
            return tr("{field}: yes", field=title) if value else tr("{field}: no", field=title)
        low, high = self.thirds[column]
        shown = number(value, trim=True)
        if value < low or value == low < high:
            return tr("{field}: {value}, low", field=title, value=shown)
        if value > high or value == high > low:
            return tr("{field}: {value}, high", field=title, value=shown)
        return tr("{field}: {value}, typical", field=title, value=shown)


def prediction_fields(
    sample: Sample, result: Classified, wording: Wording, review_why: Objects
) -> dict[str, Field]:
    """The fields that a saved model gives too, by name."""
    names = np.array(wording.class_names, dtype=object)
    likeliest_first = np.argsort(-result.probabilities, axis=1, kind="stable")
    sets = [
        ";".join(names[order[:size]])
        for order, size in zip(likeliest_first, result.sets.sum(axis=1), strict=True)
    ]
    fields = [
        Field("class_pred", tr("Predicted type"), wording.labels(result.predicted)),
        Field("class_conf", tr("Confidence (0 to 1)"), result.probabilities.max(axis=1)),
        *_reason_fields(sample, result, wording),
        Field("class_set", tr("Plausible types (90% set)"), sets),
        Field("review", tr("Check in the field"), (review_why != "").astype(np.int64)),
        Field("review_why", tr("Why check"), [why or None for why in review_why]),
        *(
            Field(f"p_{name}", tr("Probability of {name}", name=name), probability)
            for name, probability in zip(names, result.probabilities.T, strict=True)
        ),
    ]
    return {field.name: field for field in fields}


def doubts(result: Classified) -> Objects:
    """Why each prediction is worth a visit, or an empty text."""
    why = np.full(len(result.sets), "", dtype=object)
    why[result.sets.sum(axis=1) > 1] = tr("More than one type is plausible")
    why[result.unfamiliar] = tr("Unlike any labelled village")
    return why


def _reason_fields(sample: Sample, result: Classified, wording: Wording) -> list[Field]:
    """The predictors that raise the probability of the predicted class most, if they do."""
    contributions = result.contributions
    strongest = np.argsort(-contributions, axis=1, kind="stable")[:, :REASONS]
    texts = np.full((len(sample), REASONS), None, dtype=object)
    for (row, rank), column in np.ndenumerate(strongest):
        if rank and contributions[row, column] < 1e-9:
            continue
        texts[row, rank] = tr(
            "{reason} ({points} points)",
            reason=wording.describe(sample, row, int(column)),
            points=f"{100 * contributions[row, column]:+z.1f}",
        )
    return [
        Field(f"reason_{rank}", tr("Reason {rank}", rank=rank), column)
        for rank, column in enumerate(texts.T, 1)
    ]


def shap_sheet(sample: Sample, ids: Ints, result: Classified, wording: Wording) -> Sheet:
    """A row for each feature and class, in the layer's order."""
    order, class_count = np.argsort(sample.rows), len(wording.classes)
    values = np.stack([explanation.values[order] for explanation in result.explanations], axis=1)
    bases = [explanation.base for explanation in result.explanations]
    explained = Explanation(0.0, values.reshape(-1, len(sample.names)))
    return Sheet.of(
        [
            Field("feature", tr("Feature id"), np.repeat(ids[sample.rows[order]], class_count)),
            Field("class", tr("Type"), wording.labels(np.tile(np.arange(class_count), len(order)))),
            Field("p", tr("Probability"), result.probabilities[order].ravel()),
            Field("shap_base", tr("Base probability"), np.tile(bases, len(order))),
            *shap_fields(sample, explained),
        ]
    )


def class_style(mapped: Field, fields: Mapping[str, Field], wording: Wording) -> styles.Style:
    told = ["class_pred", "class_conf", "reason_1", "reason_2", "reason_3", "review_why"]
    palette = class_colours(len(wording.classes))
    return replace(
        styles.categorical(mapped, tr("Settlement type"), levels=wording.classes, palette=palette),
        flagged=styles.Mark(fields["review"], 1, tr("Check in the field")),
        tip=[mapped, *(fields[name] for name in told if fields[name] is not mapped)],
    )
