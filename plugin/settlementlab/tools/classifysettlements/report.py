"""The report of `classifysettlements`."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.sample import Sample
from ...protocol.text import listed, tr
from ...report import charts, colours, shap_charts
from ...report.class_charts import stacked_bars
from ...report.class_colours import class_colours
from ...report.document import Block, Caution, Grid, Headline, Report, Section
from ...report.formatting import number, percent
from ...stats.arrays import Ints, Objects
from .class_fields import Wording
from .class_scores import model_titles
from .classifier import Classified
from .metrics import Estimate, Rates
from .validation import Validation

_BASELINES = ("majority", "chance")


@dataclass(frozen=True)
class Outcome:
    """`ids`, `result` and `review_why` follow the rows of `sample`."""

    sample: Sample
    ids: Ints
    result: Classified
    wording: Wording
    review_why: Objects
    validation: Validation
    fold_text: str

    @property
    def importance(self) -> np.ndarray:
        """Predictors x classes."""
        return np.column_stack([explanation.importance for explanation in self.result.explanations])


def classification_report(outcome: Outcome) -> Report:
    scores = outcome.validation.ensemble

    def held_out(estimate: Estimate, show: str) -> str:
        low, high = (format(end, show) for end in (estimate.low, estimate.high))
        return tr("held-out; 95% interval {low} to {high}", low=low, high=high)

    return Report(
        finding=_finding(outcome),
        headlines=[
            Headline(
                tr("Accuracy"), percent(scores.accuracy.value), held_out(scores.accuracy, ".0%")
            ),
            Headline(
                tr("Macro-F1"), f"{scores.macro.f1.value:.2f}", held_out(scores.macro.f1, ".2f")
            ),
            Headline(tr("Newly classified"), number(np.sum(outcome.sample.classes.codes < 0))),
            Headline(tr("To check in the field"), number(np.sum(outcome.review_why != ""))),
        ],
        sections=[
            Section(tr("How well each type is recognised"), _by_class(outcome)),
            Section(tr("The models compared"), _comparison(outcome)),
            Section(tr("What goes with each type"), _reasons(outcome)),
            Section(tr("Villages to check in the field"), _review(outcome)),
        ],
    )


def _finding(outcome: Outcome) -> list[str | Caution]:
    validation, labelled = outcome.validation, outcome.sample.classes.codes >= 0
    accuracy, commonest = validation.ensemble.accuracy, validation.scores["majority"].accuracy
    leading = np.argsort(-outcome.importance.sum(axis=1), kind="stable")[:3]
    finding: list[str | Caution] = [
        tr(
            "The model learned from {labelled} villages with a type, and classified {others} "
            "more. Tested on villages that it had not seen, it was right for {accuracy}; always "
            "answering the commonest type is right for {baseline}.",
            labelled=number(labelled.sum()),
            others=number((~labelled).sum()),
            accuracy=percent(accuracy.value),
            baseline=percent(commonest.value),
        )
    ]
    if not validation.beats_chance:
        text = tr("The test does not show the model to be better than chance. Do not rely on it.")
        return [Caution(text), *finding]
    titles = listed(outcome.wording.titles[column] for column in leading)
    finding.append(tr("The type is most strongly associated with: {fields}.", fields=titles))
    if accuracy.value >= 0.99:
        text = tr("The score is nearly perfect. Check that no predictor merely restates the type.")
        finding.append(Caution(text))
    if accuracy.low <= commonest.value:
        text = tr("The model is not clearly more accurate than the commonest type alone.")
        finding.append(Caution(text))
    if (~labelled).any() and (unlike := outcome.result.unfamiliar[~labelled].mean()) > 0.1:
        text = tr(
            "{share} of the unlabelled villages are unlike any labelled one. The accuracy may "
            "not hold for them.",
            share=percent(unlike),
        )
        finding.append(Caution(text))
    return finding


def _with_interval(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} ({estimate.low:.2f}–{estimate.high:.2f})"


def _rates(rates: Rates) -> list[str]:
    return [_with_interval(estimate) for estimate in (rates.precision, rates.recall, rates.f1)]


def _by_class(outcome: Outcome) -> list[Block]:
    scores, names = outcome.validation.ensemble, outcome.wording.class_names
    given = outcome.sample.classes.codes
    counts = [
        np.bincount(codes, minlength=len(names))
        for codes in (given[given >= 0], outcome.result.predicted[given < 0])
    ]
    rows = [
        [name, *sizes, *_rates(rates)]
        for name, *sizes, rates in zip(names, *counts, scores.by_class, strict=True)
    ]
    matrix = charts.heatmap(
        scores.confusion,
        names,
        names,
        cell_format="{:.0f}",
        row_axis=tr("Given type"),
        column_axis=tr("Held-out prediction"),
    )
    return [
        tr(
            "Precision is the share of a type's predictions that are right. Recall is the share "
            "of its villages that are found. F1 combines the two, and macro-F1 is its mean over "
            "the types."
        ),
        Grid(
            [
                tr("Type"),
                tr("Labelled"),
                tr("Newly classified"),
                tr("Precision"),
                tr("Recall"),
                "F1",
            ],
            rows,
            tr("Held-out scores, with 95% intervals."),
        ),
        charts.chart(
            matrix, tr("Confusion matrix. Villages off the diagonal were predicted wrongly.")
        ),
    ]


def _comparison(outcome: Outcome) -> list[Block]:
    validation, titles = outcome.validation, model_titles()
    scores, weights = validation.scores, validation.weights
    candidates = [name for name in titles if name not in ("ensemble", *_BASELINES)]
    candidates.sort(key=lambda name: -scores[name].macro.f1.value)
    order = ["ensemble", *candidates, *_BASELINES]
    f1 = [scores[name].macro.f1 for name in order]
    shade = {"ensemble": colours.ORANGE} | dict.fromkeys(_BASELINES, colours.MISSING)
    chart = charts.bars(
        [titles[name] for name in order],
        [estimate.value for estimate in f1],
        tr("Macro-F1, held-out"),
        intervals=np.array([(estimate.low, estimate.high) for estimate in f1]),
        colour=[shade.get(name, colours.BLUE if name in weights else "#9ecae1") for name in order],
    )
    rates = [tr("Precision"), tr("Recall"), "F1"]
    overall = [
        [titles[n], weights.get(n), _with_interval(scores[n].accuracy), *_rates(scores[n].macro)]
        for n in order
    ]
    by_class = [
        [label, titles[name], *_rates(scores[name].by_class[index])]
        for index, label in enumerate(outcome.wording.class_names)
        for name in order
    ]
    return [
        outcome.fold_text,
        tr(
            "Each fold's models were chosen and weighted by the other folds' scores. The intervals "
            "treat villages as independent, and hold for villages like the labelled ones."
        ),
        charts.chart(chart, tr("Dark blue models vote in the ensemble. Lines are 95% intervals.")),
        Grid(
            [tr("Model"), tr("Weight"), tr("Accuracy"), *rates],
            overall,
            tr("Held-out scores, with 95% intervals. The last three are means over the types."),
            bold_row=0,
        ),
        Grid([tr("Type"), tr("Model"), *rates], by_class, tr("Held-out scores by type and model.")),
    ]


def _reasons(outcome: Outcome) -> list[Block]:
    wording, sample, importance = outcome.wording, outcome.sample, outcome.importance
    shown = np.argsort(-importance.sum(axis=1), kind="stable")[: shap_charts.MOST_PREDICTORS]
    overall = stacked_bars(
        [wording.titles[column] for column in shown],
        100 * importance[shown],
        wording.class_names,
        class_colours(len(wording.classes)),
        tr("Mean size of contribution (SHAP), in percentage points"),
    )
    blocks: list[Block] = [
        tr(
            "SHAP splits each village's probability of a type into a contribution from each "
            "factor. These are associations in the final model, not causes."
        ),
        charts.chart(overall, tr("The longer the bar, the more the types depend on that factor.")),
    ]
    for name, explanation in zip(wording.class_names, outcome.result.explanations, strict=True):
        swarm = shap_charts.beeswarm(explanation, sample.predictors, sample.X, most=8, title=name)
        caption = tr("Red dots on the right: high values make “{name}” likelier.", name=name)
        blocks.append(replace(swarm, caption=caption))
    return blocks


def _review(outcome: Outcome) -> list[Block]:
    result, wording, given = outcome.result, outcome.wording, outcome.sample.classes.codes
    marked = np.flatnonzero(outcome.review_why != "")
    if not len(marked):
        return [tr("No village needs a check.")]
    confidence, disputed = result.probabilities.max(axis=1), given >= 0
    unlike = result.unfamiliar & ~disputed
    urgency = np.where(disputed, 0, np.where(unlike, 1, 2))
    types = wording.labels(np.where(disputed, given, result.predicted))
    rows = [
        [
            str(outcome.ids[row]),
            str(types[row]),
            None if disputed[row] else percent(confidence[row]),
            outcome.review_why[row],
        ]
        for row in marked[np.lexsort((confidence[marked], urgency[marked]))]
    ]
    counts = np.bincount(urgency[marked], minlength=3)
    return [
        tr(
            "Given labels that the model confidently disputes: {disputed}. Villages unlike any "
            "labelled one: {unlike}. Villages with more than one plausible type: {ambiguous}. "
            "For about 90% of unlabelled villages, the true type is among the plausible ones.",
            disputed=counts[0],
            unlike=counts[1],
            ambiguous=counts[2],
        ),
        Grid(
            [tr("Feature id"), tr("Type"), tr("Confidence"), tr("Why check")],
            rows,
            tr("The most doubtful first."),
        ),
    ]
