"""The report of spatial autocorrelation and hot spots."""

import numpy as np
from matplotlib.figure import Figure

from ...data.sample import Sample
from ...protocol.text import tr
from ...report import charts, colours
from ...report.document import Caution, Grid, Headline, Report, Section
from ...report.formatting import number, p_value, percent
from ...report.maps import draw_map
from ...report.styles import Style
from ...stats.moran import GLOBAL_PERMUTATIONS, Cluster, GlobalMoran, LocalMoran
from ...stats.scores import ALPHA


def autocorrelation_report(
    name: str,
    sample: Sample,
    overall: GlobalMoran,
    local: LocalMoran,
    spots: tuple[int, int],
    maps: tuple[Style, Style],
    corrected: bool,
    *,
    in_metres: bool,
) -> Report:
    hot, cold = spots
    spot_map, lisa_map = maps
    outliers = local.counts[Cluster.HIGH_LOW] + local.counts[Cluster.LOW_HIGH]
    finding: list[str | Caution] = [
        _verdict(name, overall),
        tr(
            "At 95% confidence, {hot:,} of {total:,} features lie in hot spots of high values, "
            "and {cold:,} in cold spots of low values.",
            hot=hot,
            cold=cold,
            total=len(sample),
        ),
    ]
    if not corrected:
        text = tr("The local tests are uncorrected: about 1 feature in 20 is marked by chance.")
        finding.append(Caution(text))
    if np.abs(np.mean(local.z**3)) > 3:
        text = tr(
            "The values are very skewed, so one extreme feature can make a hot spot of all its "
            "neighbours. Rely on the LISA map, or test the logarithm of the field."
        )
        finding.append(Caution(text))
    scatter_caption = tr("One dot for each feature. The slope of the line is Moran's I.")
    return Report(
        finding=finding,
        headlines=[
            Headline(tr("Moran's I"), number(overall.i), tr("p: {p}", p=p_value(overall.p))),
            Headline(tr("In hot spots"), number(hot), percent(hot / len(sample))),
            Headline(tr("In cold spots"), number(cold), percent(cold / len(sample))),
            Headline(tr("Unlike their neighbours"), number(outliers), tr("LISA outliers")),
        ],
        sections=[
            Section(tr("Hot and cold spots (Gi*)"), [_class_table(spot_map, sample)]),
            Section(
                tr("Clusters and outliers (LISA)"),
                [
                    charts.chart(draw_map(sample.shapes, lisa_map, in_metres=in_metres)),
                    _class_table(lisa_map, sample),
                    charts.chart(_moran_scatter(overall, local, lisa_map), scatter_caption),
                ],
            ),
            Section(tr("Test of the whole map"), [_global_table(overall)]),
        ],
    )


def _verdict(name: str, overall: GlobalMoran) -> str:
    values = {"field": name, "i": number(overall.i), "p": p_value(overall.p)}
    if overall.p > ALPHA:
        return tr(
            "Over the whole map, “{field}” shows no more pattern than chance would give "
            "(Moran's I = {i}, p = {p}).",
            **values,
        )
    if overall.i > overall.expected:
        return tr(
            "“{field}” is clustered: neighbours are more alike than chance would make them "
            "(Moran's I = {i}, p = {p}).",
            **values,
        )
    return tr(
        "“{field}” is dispersed: neighbours differ more than chance would make them "
        "(Moran's I = {i}, p = {p}).",
        **values,
    )


def _class_table(style: Style, sample: Sample) -> Grid:
    positions = style.positions()
    rows = []
    for position, entry in enumerate(style.classes):
        values = sample.y[positions == position]
        mean = values.mean() if len(values) else None
        rows.append([entry.label, len(values), percent(len(values) / len(sample), 1), mean])
    return Grid([tr("Class"), tr("Features"), tr("Share"), tr("Mean value")], rows)


def _moran_scatter(overall: GlobalMoran, local: LocalMoran, style: Style) -> Figure:
    figure, axes = charts.canvas(4.0, 5.2)
    plain = local.cluster == Cluster.NOT_SIGNIFICANT
    fills = np.array([entry.colour for entry in style.classes])[style.positions()]
    charts.dots(axes, local.z[plain], local.lag[plain], color=colours.MISSING)
    charts.dots(axes, local.z[~plain], local.lag[~plain], c=fills[~plain], alpha=0.9)
    axes.axhline(0, color=colours.MISSING, linewidth=0.8)
    axes.axvline(0, color=colours.MISSING, linewidth=0.8)
    axes.axline((0, float(np.nanmean(local.lag))), slope=overall.i, color=colours.INK, linewidth=1)
    axes.set(xlabel=tr("Own value (z-score)"), ylabel=tr("Mean of the neighbours (z-score)"))
    return figure


def _global_table(overall: GlobalMoran) -> Grid:
    return Grid(
        [tr("Moran's I"), tr("Expected by chance"), "z", "p"],
        [[overall.i, overall.expected, overall.z, p_value(overall.p)]],
        tr(
            "Row-standardised weights and {count} permutations. The test is two-sided, so the "
            "least possible p is 0.002.",
            count=GLOBAL_PERMUTATIONS,
        ),
    )
