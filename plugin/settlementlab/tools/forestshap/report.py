"""The report of the random forest."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...data.sample import Sample
from ...protocol.text import listed, tr
from ...report import charts, shap_charts
from ...report.document import Block, Caution, Grid, Headline, Report, Section
from ...report.formatting import number, percent
from ...report.sheet import Sheet
from ...stats.scores import WEAKEST_R2
from ..lookde.report import density_cautions
from .study import Study

_SHOWN_FORESTS = 8
_SHOWN_INTERACTIONS = 10


def forest_report(
    sample: Sample, study: Study, sheets: Mapping[str, Sheet], group: str | None
) -> Report:
    explanation = study.explanation
    held_out = tr("held-out groups of “{field}”", field=group) if group else tr("held-out blocks")
    overview = [
        shap_charts.importance_bars(explanation, sample.titles),
        shap_charts.beeswarm(explanation, sample.predictors, sample.X),
    ]
    checks = tr(
        "A factor is firm if its rank holds when the villages are resampled, and if shuffling "
        "its values makes the held-out error rise in every fold. Related factors stand in for "
        "each other, which lowers both measures."
    )
    ranks = Grid.of(
        sheets["IMPORTANCE"].showing(field=[sample.titles[c] for c in explanation.ranking])
    )
    return Report(
        finding=_finding(sample, study),
        headlines=[
            Headline("R²", number(study.held_out.r2, 2), held_out),
            Headline("R²", number(study.out_of_bag.r2, 2), tr("out-of-bag")),
            Headline("R²", number(study.training.r2, 2), tr("in-sample")),
        ],
        sections=[
            Section(tr("Which factors go with the outcome"), overview),
            Section(tr("How each leading factor acts"), _shapes(sample, study)),
            Section(tr("How firm is the ranking?"), [checks, ranks]),
            Section(tr("How well does it predict?"), _scores(sample, study, held_out)),
            Section(tr("Tuning"), _tuning(study, sheets["TUNING"])),
        ],
    )


def _finding(sample: Sample, study: Study) -> list[str | Caution]:
    explanation, r2 = study.explanation, study.held_out.r2
    leaders = [column for column in explanation.ranking[:3] if explanation.importance[column] > 0]
    finding: list[str | Caution] = [
        tr(
            "The factors most associated with “{target}” are, in order: {fields}.",
            target=sample.target_title,
            fields=listed(sample.titles[column] for column in leaders),
        )
    ]
    if len(study.bootstrap_ranks) and len(sample.titles) > 1:
        finding.append(
            tr(
                "“{field}” came first in {share} of {count} refits on resampled villages.",
                field=sample.titles[leaders[0]],
                share=percent(np.mean(study.bootstrap_ranks[:, leaders[0]] == 1)),
                count=len(study.bootstrap_ranks),
            )
        )
    if r2 >= WEAKEST_R2:
        finding.append(
            tr(
                "In places that it has not seen, the forest accounts for {share} of the variation.",
                share=percent(r2),
            )
        )
    else:
        weak = tr(
            "In places that it has not seen, the forest predicts little or nothing (R² {r2}). "
            "Its ranking describes these villages only, and may be due to chance.",
            r2=number(r2, 2),
        )
        finding.append(Caution(weak))
    return [*finding, *density_cautions(sample.target, sample.xy, sample.y)]


def _shapes(sample: Sample, study: Study) -> list[Block]:
    explanation, predictors = study.explanation, sample.predictors
    if len(predictors) == 1:
        return [shap_charts.dependence(explanation, predictors, sample.X, shown=[0])]
    pairs = np.where(np.eye(len(predictors), dtype=bool), np.nan, study.interaction)
    shown = explanation.ranking[:_SHOWN_INTERACTIONS]
    names = [sample.titles[column] for column in shown]
    # A pair's interaction is split between two cells.
    shares = 200 * pairs[np.ix_(shown, shown)] / study.interaction.sum()
    return [
        tr("Each dot is a village, coloured by the factor that most changes this one's effect."),
        shap_charts.dependence(
            explanation, predictors, sample.X, shown=shown[:6], partners=np.nanargmax(pairs, 1)
        ),
        charts.chart(
            charts.heatmap(shares, names, names, cell_format="{:.1f}"),
            tr("Interactions: each pair's joint effect, as a percentage of all effects."),
        ),
    ]


def _scores(sample: Sample, study: Study, held_out: str) -> list[Block]:
    rows = [
        (tr("in-sample"), study.training, tr("Villages that the forest has seen")),
        (tr("out-of-bag"), study.out_of_bag, tr("Unseen villages, among seen neighbours")),
        (held_out, study.held_out, tr("Unseen places, with settings chosen on the other folds")),
    ]
    table = Grid(
        [tr("Score"), "R²", "RMSE", "MAE", tr("Tested on")],
        [[name, scores.r2, scores.rmse, scores.mae, tested] for name, scores, tested in rows],
        bold_row=2,
    )
    observed = tr("Observed {field}", field=charts.shorten(sample.target_title))
    dots = charts.scatter(
        sample.y, study.search.held_out, observed, tr("Predicted (held-out)"), diagonal=True
    )
    return [table, charts.chart(dots)]


def _tuning(study: Study, tuning: Sheet) -> list[Block]:
    caption = tr(
        "The best of {count} forests. Of those within 0.1% of the lowest error, the simplest "
        "is chosen.",
        count=len(study.search.candidates),
    )
    table = Grid.of(tuning.without("chosen"), caption)
    chosen = int(np.argmax(tuning["chosen"]))
    rows = table.rows[: max(_SHOWN_FORESTS, chosen + 1)]
    return [study.search.best.describe(), replace(table, rows=rows, bold_row=chosen, digits=4)]
