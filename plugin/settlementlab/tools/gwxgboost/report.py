"""The report of geographically weighted XGBoost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data.fields import Field
from ...data.sample import Sample
from ...protocol.text import listed, tr
from ...report import charts, shap_charts
from ...report.document import Block, Caution, Chart, Gallery, Grid, Headline, Report, Section
from ...report.formatting import fixed, number, p_value, percent
from ...report.maps import draw_map
from ...report.styles import Style, diverging
from ...stats.explanation import Explanation
from ...stats.moran import residual_moran
from ...stats.scores import WEAKEST_R2, score
from ..lookde.report import density_cautions
from .comparison import Comparison, Entry
from .per_feature import PerFeatureModel
from .rows import neighbour_count
from .study import FOLDS, Study

_MOST_MAPS = 11


def boosting_report(
    sample: Sample, study: Study, comparison: Comparison, views: Sequence[Style], seed: int
) -> Report:
    """`views` are the predictors' maps, the most important first, and then that of location."""
    factors = study.explanation.factors
    held_out = score(sample.y, study.held_out)
    fitted = score(sample.y, study.explanation.predicted)
    reach = np.median(
        study.rows.bandwidths(sample.xy[:: len(sample) // 500 + 1], study.tuning.best.share)
    )
    return Report(
        finding=_finding(sample, factors, held_out.r2, comparison),
        headlines=[
            Headline("R²", fixed(held_out.r2, 3), tr("held-out")),
            Headline(tr("Mean absolute error"), number(held_out.mae), tr("held-out")),
            Headline("R²", fixed(fitted.r2, 3), tr("in-sample")),
            Headline(
                tr("Bandwidth (neighbours)"),
                number(study.bandwidth),
                tr("typically {distance} km", distance=number(reach / 1000, 2)),
            ),
        ],
        sections=[
            _factors(sample, study),
            _maps(sample, factors, views),
            Section(
                tr("How each factor acts"),
                [
                    tr("Dots spread up and down where the association differs between places."),
                    shap_charts.dependence(
                        factors, sample.predictors, sample.X, shown=factors.ranking[:6]
                    ),
                ],
            ),
            _comparison(comparison, study),
            _diagnostics(sample, study, seed),
        ],
    )


def _finding(
    sample: Sample, factors: Explanation, r2: float, comparison: Comparison
) -> list[str | Caution]:
    if r2 < WEAKEST_R2:
        text = tr(
            "These predictors say little or nothing about “{target}” in villages that the model "
            "has not seen. The maps below may show only noise.",
            target=sample.target_title,
        )
        return [Caution(text)]
    finding: list[str | Caution] = [
        tr(
            "In villages that it has not seen, the model accounts for {share} of the variation in "
            "“{target}”. The factors that go with it most are, in order: {fields}. These are "
            "associations, not proof of causes.",
            share=percent(r2),
            target=sample.target_title,
            fields=listed(sample.titles[column] for column in factors.ranking[:3]),
        )
    ]
    rivals = {entry.name: entry.random.r2 for entry in comparison.rivals if entry.random}
    if rivals and comparison.own.random:
        best = max(rivals, key=rivals.__getitem__)
        finding.append(
            tr(
                "On the same folds it has an R² of {own}, against {other} for the best of the "
                "simpler models, {model}.",
                own=fixed(comparison.own.random.r2, 3),
                other=fixed(rivals[best], 3),
                model=best,
            )
        )
    blocks = comparison.own.blocks
    if blocks and blocks.r2 < r2 / 2:
        text = tr(
            "With a whole part of the region held out, R² falls to {r2}. The model describes this "
            "region, and should not be used for another.",
            r2=fixed(blocks.r2, 3),
        )
        finding.append(Caution(text))
    return [*finding, *density_cautions(sample.target, sample.xy, sample.y)]


def _factors(sample: Sample, study: Study) -> Section:
    factors = study.explanation.factors
    leading = study.explanation.leading_shares
    rows = [
        (
            sample.titles[column],
            factors.importance[column],
            percent(leading[column]),
            percent((factors.values[:, column] > 0).mean()),
        )
        for column in factors.ranking
    ]
    header = [tr("Factor"), tr("Mean size"), tr("Leads in"), tr("Raises the prediction in")]
    caption = tr(
        "Sizes are in the units of “{target}”, and shares are of villages. The place itself, "
        "apart from any factor, has a mean size of {size}.",
        target=sample.target_title,
        size=number(np.abs(study.explanation.location).mean()),
    )
    return Section(
        tr("Which factors matter"),
        [
            shap_charts.importance_bars(factors, sample.titles),
            shap_charts.beeswarm(factors, sample.predictors, sample.X),
            Grid(header, rows, caption),
        ],
    )


def _maps(sample: Sample, factors: Explanation, views: Sequence[Style]) -> Section:
    leading = zip(views, factors.ranking[:_MOST_MAPS], strict=False)
    shown = [replace(style, title=sample.titles[column]) for style, column in leading]
    shown.append(replace(views[-1], title=tr("The place itself")))
    guide = tr(
        "Red raises the prediction and blue lowers it. Each map has its own scale, and the most "
        "important comes first. The layer has a style for every factor."
    )
    maps = [charts.chart(draw_map(sample.shapes, style, small=True)) for style in shown]
    return Section(tr("Where they matter"), [guide, Gallery(maps)])


def _comparison(comparison: Comparison, study: Study) -> Section:
    def row(entry: Entry) -> list[str | float | None]:
        random, blocks = entry.random, entry.blocks
        scores = [fixed(random.r2, 3), random.mse, random.mae] if random else [None] * 3
        return [entry.name, *scores, fixed(blocks.r2, 3) if blocks else None]

    entries = [*comparison.rivals, comparison.own]
    header = [tr("Model"), "R²", "MSE", "MAE", tr("R² on spatial blocks")]
    caption = tr(
        "All scores are held-out, on the same {folds} folds, and tuning never sees the fold being "
        "scored. Random folds test filling gaps among known villages; blocks test a new area.",
        folds=FOLDS,
    )
    blocks: list[Block] = [Grid(header, [row(e) for e in entries], caption, len(entries) - 1)]
    if isinstance(study.model, PerFeatureModel):
        blocks.append(
            tr("The held-out R² at the top leaves out one village at a time, so it differs.")
        )
    return Section(tr("Comparison with simpler models"), blocks)


def _diagnostics(sample: Sample, study: Study, seed: int) -> Section:
    errors = Field("error", tr("Observed minus held-out prediction"), sample.y - study.held_out)
    moran = residual_moran(sample.xy, sample.y - study.held_out, seed=seed)
    axes = tr("Held-out prediction"), tr("Observed")
    fit = charts.scatter(study.held_out, sample.y, *axes, diagonal=True, width=charts.SMALL_WIDTH)
    blocks: list[Block] = [
        Gallery(
            [
                charts.chart(fit),
                charts.chart(draw_map(sample.shapes, diverging(errors), small=True)),
            ]
        ),
        tr(
            "Moran's I of the held-out errors is {i} (p: {p}). Well above zero, it would mean "
            "that a spatial pattern is left unexplained.",
            i=number(moran.i, 2),
            p=p_value(moran.p),
        ),
    ]
    if len(study.tuning.grid) > 1:
        blocks.append(_tuning(study))
    return Section(tr("Diagnostics"), blocks)


def _tuning(study: Study) -> Chart:
    figure, axes = charts.canvas(2.8)
    grid, errors = study.tuning.grid, np.sqrt(study.tuning.errors)
    for share, depth in dict.fromkeys((s.share, s.depth) for s in grid):
        run = [i for i, s in enumerate(grid) if (s.share, s.depth) == (share, depth)]
        count = neighbour_count(share, len(study.rows))
        label = tr("{count} neighbours, depth {depth}", count=count, depth=depth)
        axes.plot([grid[i].trees for i in run], errors[run], marker="o", markersize=3, label=label)
    chosen = study.tuning.best.trees, errors.min()
    axes.plot(*chosen, "ko", markersize=11, fillstyle="none", label=tr("chosen"))
    axes.set(xlabel=tr("Trees in each local model"), ylabel=tr("Validation error (RMSE)"))
    figure.legend(loc="outside right center")
    return charts.chart(figure, tr("The settings that were tried."))
