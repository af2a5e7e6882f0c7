"""The report of REDCAP zoning."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...protocol.text import tr
from ...report import charts, colours
from ...report.document import Block, Caution, Grid, Headline, Report, Section
from ...report.formatting import number, percent
from ...stats.arrays import Floats
from .redcap import Zoning
from .zone_table import ZoneTable

_MOST_ZONES_SHOWN = 16
_MOST_FIELDS_SHOWN = 20
_FEWEST_FOR_A_POLICY = 5
_WEAK_RATIO = 0.15


def zoning_report(
    zoning: Zoning, table: ZoneTable, linkage: str, others: Mapping[str, Floats], refined: bool
) -> Report:
    counts = table.profiles.counts
    ratio = percent(zoning.ratio)
    return Report(
        finding=[
            tr(
                "Connected zones drawn: {count}. The differences between them account for {ratio} "
                "of the variation in the chosen fields; the rest lies within the zones.",
                count=zoning.count,
                ratio=ratio,
            ),
            *_cautions(zoning, table),
        ],
        headlines=[
            Headline(tr("Zones"), number(zoning.count)),
            Headline(tr("Variation between zones"), ratio, tr("of the total sum of squares")),
            Headline(tr("Villages in a zone"), f"{counts.min():,} – {counts.max():,}"),
        ],
        sections=[
            Section(tr("Zone profiles"), _profiles(table)),
            Section(tr("What sets the zones apart"), _drivers(table)),
            Section(
                tr("Number of zones"),
                [
                    charts.chart(
                        _elbow(zoning), tr("Before refinement. The ring marks the number used.")
                    )
                ],
            ),
            Section(tr("Linkages compared"), [_linkages(zoning, linkage, others, refined)]),
        ],
    )


def _cautions(zoning: Zoning, table: ZoneTable) -> list[Caution]:
    texts = []
    tiny = int(np.sum(table.profiles.counts < _FEWEST_FOR_A_POLICY))
    if tiny:
        texts.append(
            tr(
                "Zones with fewer than {least} villages: {count}. They usually mark extreme "
                "values. Set a minimum size to avoid them.",
                least=_FEWEST_FOR_A_POLICY,
                count=tiny,
            )
        )
    if zoning.count > 1 and zoning.ratio < _WEAK_RATIO:
        texts.append(
            tr("The zones differ little: these fields vary mostly between near neighbours.")
        )
    return [Caution(text) for text in texts]


def _profiles(table: ZoneTable) -> list[Block]:
    if table.profiles.are_contributions:
        caption = tr(
            "In brackets is a factor's mean contribution (SHAP value), in the outcome's unit. "
            "These are associations, not proven causes."
        )
    else:
        caption = tr("In brackets is the distance from the overall mean, in standard deviations.")
    rows = [(zone + 1, table.in_words(zone)) for zone in table.zones]
    return [Grid([tr("Zone"), tr("Profile")], rows, caption)]


def _drivers(table: ZoneTable) -> list[Block]:
    profiles = table.profiles
    zones = table.zones[:_MOST_ZONES_SHOWN]
    labels = [table.label(zone) for zone in zones]
    scores = profiles.scores[: len(zones)]
    order = np.argsort(-(profiles.counts[: len(zones)] @ np.abs(scores)))[:_MOST_FIELDS_SHOWN]
    titles = [table.titles[column] for column in order]
    decimals = int(np.clip(2 - np.floor(np.log10(np.abs(scores).max() or 1)), 0, 6))
    if table.profiles.are_contributions:
        caption = tr("Mean contribution to the outcome: red raises it, and blue lowers it.")
    else:
        caption = tr("Mean z-score: red is above the overall mean, and blue below.")
    heatmap = charts.heatmap(
        scores[:, order].T, titles, labels, signed=True, cell_format=f"{{:z.{decimals}f}}"
    )
    blocks: list[Block] = [charts.chart(heatmap, caption)]
    if profiles.themes:
        rows = [[theme, *totals[: len(zones)]] for theme, totals in profiles.themes.items()]
        blocks.append(
            Grid([tr("Theme"), *labels], rows, tr("The same, summed by theme."), digits=2)
        )
    if not table.profiles.are_contributions:
        rows = [[table.titles[c], *profiles.means[: len(zones), c]] for c in order]
        blocks.append(Grid([tr("Field"), *labels], rows, tr("Means, in each field's own unit.")))
    return blocks


def _elbow(zoning: Zoning) -> Figure:
    figure, axes = charts.canvas(2.9, 6.0)
    axes.plot(np.arange(len(zoning.curve)) + 1, zoning.curve, marker="o", markersize=3.5)
    used = zoning.count, zoning.curve[zoning.count - 1]
    axes.plot(*used, "o", markersize=11, fillstyle="none", color=colours.ORANGE, mew=1.8)
    axes.xaxis.set_major_locator(MaxNLocator(16, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=int(zoning.curve[-1] > 0.93)))
    axes.set(xlabel=tr("Zones"), ylabel=tr("Sum of squares left within zones"))
    return figure


def _linkages(zoning: Zoning, linkage: str, others: Mapping[str, Floats], refined: bool) -> Grid:
    names = {
        "ward": tr("Full-order Ward"),
        "average": tr("Full-order average"),
        "complete": tr("Full-order complete"),
        "single": tr("Full-order single"),
        "skater": tr("First-order single (SKATER)"),
    }
    rows = [[names[linkage], zoning.count, zoning.unrefined_ratio]]
    if refined:
        rows.insert(
            0, [tr("{linkage}, refined", linkage=names[linkage]), zoning.count, zoning.ratio]
        )
    rows += [[names[other], len(curve), 1 - curve[-1]] for other, curve in others.items()]
    header = [tr("Linkage"), tr("Zones"), tr("Between / total sum of squares")]
    return Grid(header, rows, tr("Higher is better. The first row is the result."), bold_row=0)
