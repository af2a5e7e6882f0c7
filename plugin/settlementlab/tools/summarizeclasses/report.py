"""The report of `summarizeclasses`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...data.fields import Field
from ...data.labels import Labels
from ...data.sample import Sample
from ...protocol.text import tr
from ...report import charts, colours, styles
from ...report.class_charts import stacked_bars
from ...report.class_colours import class_colours
from ...report.document import Block, Caution, Chart, Gallery, Grid, Headline, Report, Section
from ...report.formatting import number, percent
from ...report.maps import draw_map
from ...report.sheet import Sheet
from ...stats.arrays import Ints
from .patches import Patches

_MOST_BARS = 40


def summary_report(
    sample: Sample,
    after: Labels,
    before: Labels | None,
    counts: Ints,
    strategies: Sequence[str | None],
    stages: Mapping[str, Patches],
    pattern: Sheet,
) -> Report:
    totals = counts.sum(axis=0)[:-1]
    finding: list[str | Caution] = [
        tr(
            "{count} of {total} villages have a type. The commonest is “{name}” ({share}).",
            count=number(totals.sum()),
            total=number(len(sample)),
            name=after.names[totals.argmax()],
            share=percent(totals.max() / totals.sum()),
        )
    ]
    headlines = [Headline(tr("Villages with a type"), number(totals.sum()))]
    sections = [Section(tr("Types"), [_types_grid(after, totals, strategies)])]
    if sample.groups:
        sections.append(Section(tr("Plan by group"), _by_group(sample.groups, after, counts)))
    if stages:
        finding += _pattern_finding(stages)
        headlines += _pattern_headlines(stages)
        maps = [_maps(sample, before, after)] if before else []
        caption = tr("A patch is a set of neighbouring villages of one type.")
        sections.append(Section(tr("Patches"), [*maps, Grid.of(pattern, caption)]))
    return Report(finding, headlines, sections)


def _pattern_finding(stages: Mapping[str, Patches]) -> list[str | Caution]:
    patterns = [patches.overall for patches in stages.values()]
    first, last = patterns[0], patterns[-1]
    finding: list[str | Caution] = []
    if np.isfinite(last.like_share):
        finding.append(
            tr(
                "{share} of neighbours are of the same type, against {chance} if the types lay at "
                "random.",
                share=percent(last.like_share),
                chance=percent(last.like_by_chance),
            )
        )
    if first.features < last.features:
        text = tr(
            "Villages without a type split patches, so filling them in tends to make patches "
            "larger. That is no evidence that the new types are right."
        )
        finding.append(Caution(text))
    return finding


def _pattern_headlines(stages: Mapping[str, Patches]) -> list[Headline]:
    shown = [
        (number(p.patches), number(p.mean_patch_size), percent(p.like_share))
        for p in (patches.overall for patches in stages.values())
    ]
    labels = tr("Patches"), tr("Mean patch size (villages)"), tr("Share of like neighbours")
    return [
        Headline(label, now, tr("before: {value}", value=earlier) if len(shown) > 1 else "")
        for label, now, earlier in zip(labels, shown[-1], shown[0], strict=True)
    ]


def _types_grid(classes: Labels, totals: Ints, strategies: Sequence[str | None]) -> Grid:
    width = 4 if any(strategies) else 3
    rows = [
        [name, total, percent(total / totals.sum()), strategy][:width]
        for name, total, strategy in zip(classes.names, totals, strategies, strict=True)
    ]
    return Grid([tr("Type"), tr("Villages"), tr("Share"), tr("Strategy")][:width], rows)


def _by_group(groups: Labels, classes: Labels, counts: Ints) -> list[Block]:
    names, palette = classes.names, class_colours(len(classes.levels))
    if counts[:, -1].any():
        names, palette = [*names, tr("No type")], [*palette, colours.MISSING]
    counts = counts[:, : len(names)]
    largest = np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_BARS]
    chart = stacked_bars(
        [groups.names[group] for group in largest], counts[largest], names, palette, tr("Villages")
    )
    rows = [
        [group, *row, row.sum(), names[row.argmax()]]
        for group, row in zip(groups.names, counts, strict=True)
    ]
    cut = tr("The {count} largest groups.", count=_MOST_BARS) if len(counts) > _MOST_BARS else ""
    return [
        charts.chart(chart, cut),
        Grid([tr("Group"), *names, tr("All"), tr("Leading type")], rows),
    ]


def _maps(sample: Sample, before: Labels, after: Labels) -> Gallery:
    palette = class_colours(len(after.levels))

    def small_map(title: str, classes: Labels) -> Chart:
        field = Field("class", title, classes.decode(classes.codes))
        style = styles.categorical(field, levels=classes.levels, palette=palette)
        return charts.chart(
            draw_map(sample.shapes, replace(style, missing=tr("No type")), small=True)
        )

    return Gallery([small_map(tr("Before"), before), small_map(tr("After"), after)])
