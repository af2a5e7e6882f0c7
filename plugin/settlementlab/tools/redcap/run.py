from dataclasses import replace
from itertools import compress

import numpy as np
import shapely

from ...data.fields import Field
from ...data.job import Job
from ...data.sample import Sample, take_sample
from ...protocol.errors import Refusal
from ...protocol.result_names import shap_runs
from ...protocol.text import listed, tr
from ...report import colours, styles
from ...report.document import Report
from ...report.formatting import number
from ...report.sheet import Sheet
from ...stats.arrays import Floats, Objects
from ...stats.neighbours import Graph, link_parts
from ...stats.outlines import zone_outlines
from ...stats.scaling import is_constant
from ..graphs import chosen_neighbours, polygons_of
from ..result import Result
from .hierarchy import LINKAGES
from .profiles import Profiles, profile_zones
from .redcap import MinimumSize, comparable, compare_linkages, find_zones
from .settings import RedcapSettings
from .zone_fields import ZoneFields
from .zone_table import ZoneTable

# The time of the other linkages can grow with the square of the rows.
_QUICK_LINKAGES = ("ward", "skater")
_MOST_ROWS_TO_COMPARE_ALL = 10_000
_MOST_ROWS_FOR_SLOW_LINKAGES = 100_000
_MOST_BRIDGES_NAMED = 30
_AUTOMATIC_MINIMUM = 0.02


def run(job: Job[RedcapSettings]) -> Result:
    progress = job.progress
    fields = ZoneFields.of(job.settings.fields or _shap_fields(job), job.input.aliases)
    themes = fields.themes(job.settings.themes)
    _check_size(job)
    read = list(dict.fromkeys([*fields.names, *filter(None, [job.settings.size_field])]))
    sample = take_sample(job, read, minimum=3)
    raw = sample.X[:, : len(fields.names)]
    values, minimum = _scaled(job, fields, raw), _minimum_size(job, sample)
    outcome = _outcome(job, sample)
    polygons = polygons_of(job, sample.shapes)

    progress.part(0.05, 0.2, tr("Finding neighbours"))
    graph, notes = _connected_graph(job, sample, polygons)
    zoning = find_zones(
        values,
        graph,
        zones=job.settings.zones,
        linkage=job.settings.linkage,
        refined=job.settings.refine,
        minimum=minimum,
        progress=progress.part(0.2, 0.6, tr("Drawing the zones")),
    )
    outlines = np.empty(0, dtype=object)
    if polygons is None or job.wants("ZONE_POLYGONS"):
        outlines = zone_outlines(zoning.zone, sample.xy, polygons, progress.part(0.6, 0.75))
    if polygons is None:
        areas = shapely.area(outlines)
    else:
        areas = np.bincount(zoning.zone - 1, shapely.area(polygons))
    explained = None
    if fields.are_contributions:
        explained = fields.predictor_values(job.input, job.settings.categorical)[sample.rows]
    profiles = profile_zones(zoning.zone, raw, areas, outcome, predictors=explained, themes=themes)
    table = _zone_table(job, fields, profiles, outcome)

    curves = {}
    if job.wants("REPORT"):
        stage = progress.part(0.75, 1, tr("Comparing the linkages"))
        others = _linkages_to_compare(job, len(sample))
        curves = compare_linkages(
            values, graph, zoning.count, others, minimum=minimum, progress=stage
        )

    def report() -> Report:
        from .report import zoning_report

        return zoning_report(zoning, table, job.settings.linkage, curves, job.settings.refine)

    zone, columns = Field("zone", tr("Zone"), zoning.zone), table.columns()
    polygon_style = replace(
        _zone_style(columns["zone"], table),
        label=columns["label"],
        tip=[columns["label"], columns["profile"]],
    )
    return Result(
        report=report,
        sample=sample,
        fields=[zone],
        notes=notes,
        style=_zone_style(zone, table),
        values={"ZONE_COUNT": zoning.count, "RATIO": zoning.ratio},
        sheets={
            "ZONE_POLYGONS": Sheet.of(list(columns.values()), outlines, polygon_style),
            "PROFILES": Sheet.of(list(columns.values())),
        },
    )


def _shap_fields(job: Job[RedcapSettings]) -> list[str]:
    runs = shap_runs(job.input.aliases)
    if not runs:
        raise Refusal(
            tr(
                "The layer has no SHAP fields. Choose the fields to zone by, or run "
                "“Geographically weighted XGBoost” first."
            )
        )
    if len(runs) > 1:
        raise Refusal(
            tr(
                "The layer has SHAP fields from {count} runs. Choose the fields of one run.",
                count=len(runs),
            )
        )
    return list(runs[0].shap_fields())


def _outcome_parts(job: Job[RedcapSettings]) -> list[str]:
    """The field chosen, or a SHAP run's prediction and residual, which add up to the outcome."""
    if job.settings.target:
        return [job.settings.target]
    runs = shap_runs(job.input.aliases)
    parts = [found.field(part) for found in runs for part in ("predicted", "residual")]
    known = [part for part in parts if part]
    return known if len(runs) == 1 and len(known) == 2 else []


def _zone_style(zone: Field, table: ZoneTable) -> styles.Style:
    legend = {index + 1: table.legend(index) for index in table.zones}
    title = tr("Zones, with their leading driver")
    # Full-strength colours glare over large areas, and drown the borders and labels.
    tints = [colours.ramp((colour, "#ffffff"), 5)[1] for colour in colours.distinct(len(legend))]
    return styles.categorical(zone, title, levels=list(legend), labels=dict(legend), palette=tints)


def _check_size(job: Job[RedcapSettings]) -> None:
    if (
        job.settings.linkage not in _QUICK_LINKAGES
        and len(job.input) > _MOST_ROWS_FOR_SLOW_LINKAGES
    ):
        raise Refusal(
            tr(
                "The limit of this linkage is {limit:,} features. Choose Ward's or SKATER.",
                limit=_MOST_ROWS_FOR_SLOW_LINKAGES,
            )
        )


def _linkages_to_compare(job: Job[RedcapSettings], rows: int) -> tuple[str, ...]:
    if rows > _MOST_ROWS_TO_COMPARE_ALL:
        job.progress.log(
            tr(
                "Above {rows:,} features, the report compares only the quick linkages.",
                rows=_MOST_ROWS_TO_COMPARE_ALL,
            )
        )
    affordable = _QUICK_LINKAGES if rows > _MOST_ROWS_TO_COMPARE_ALL else LINKAGES
    return tuple(linkage for linkage in affordable if linkage != job.settings.linkage)


def _scaled(job: Job[RedcapSettings], fields: ZoneFields, raw: Floats) -> Floats:
    everything = np.ones(len(fields.names), dtype=bool)
    unscaled = {"automatic": fields.is_shap, "all": ~everything, "none": everything}[
        job.settings.scaling
    ]
    kept, scaled, constant = (
        listed(compress(fields.names, chosen)) for chosen in (unscaled, ~unscaled, is_constant(raw))
    )
    if kept:
        job.progress.log(tr("Zoned by these fields, not standardised: {fields}.", fields=kept))
    if scaled:
        job.progress.log(tr("Zoned by these fields, standardised: {fields}.", fields=scaled))
    if constant:
        job.progress.warn(tr("Constant fields have no effect: {fields}.", fields=constant))
    return comparable(raw, unscaled)


def _minimum_size(job: Job[RedcapSettings], sample: Sample) -> MinimumSize:
    name = job.settings.size_field
    sizes = sample.X[:, sample.names.index(name)] if name else np.ones(len(sample))
    if sizes.min() < 0:
        raise Refusal(
            tr(
                "The size field “{field}” is negative for feature {feature}. Correct it, or "
                "choose another size field.",
                field=name,
                feature=job.input.ids[sample.rows[sizes.argmin()]],
            )
        )
    if job.settings.min_size is not None or job.settings.zones:
        return MinimumSize(job.settings.min_size or 0, sizes)
    limit = float(f"{_AUTOMATIC_MINIMUM * sizes.sum():.2g}")
    limit = limit if name else float(np.ceil(limit))
    job.progress.log(
        tr(
            "The minimum size is {limit}, so that an extreme village is not a zone of its own.",
            limit=number(limit, trim=True),
        )
    )
    return MinimumSize(limit, sizes)


def _outcome(job: Job[RedcapSettings], sample: Sample) -> Floats:
    parts = [job.input.numbers(name)[sample.rows] for name in _outcome_parts(job)]
    return np.sum(parts, axis=0) if parts else np.full(len(sample), np.nan)


def _zone_table(
    job: Job[RedcapSettings], fields: ZoneFields, profiles: Profiles, outcome: Floats
) -> ZoneTable:
    name, known = tr("The outcome"), outcome[np.isfinite(outcome)]
    if job.settings.target:
        name = f"“{job.input.title(job.settings.target)}”"
    overall = known.mean() if len(known) else np.nan
    return ZoneTable(profiles, fields.names, fields.titles, name, overall)


def _connected_graph(
    job: Job[RedcapSettings], sample: Sample, polygons: Objects | None
) -> tuple[Graph, Objects]:
    """With islands and exclaves linked and named in the log, and a note for each link."""
    graph = chosen_neighbours(job).build(
        sample.xy, polygons, for_points="delaunay", progress=job.progress
    )
    graph, bridges = link_parts(graph, sample.xy, polygons)

    def named(row: int) -> str:
        return job.villages.describe(sample.rows[row])

    notes = np.full(len(sample), "", dtype=object)
    for count, bridge in enumerate(bridges):
        notes[bridge.row] = tr("Detached, and linked to feature {other}", other=named(bridge.other))
        if count < _MOST_BRIDGES_NAMED:
            job.progress.log(
                tr(
                    "Feature {feature} is in an island or detached part (features in it: {size}). "
                    "It is linked to feature {other}, {distance} km away.",
                    feature=named(bridge.row),
                    size=bridge.size,
                    other=named(bridge.other),
                    distance=number(bridge.distance / 1000, 2, trim=True),
                )
            )
    if len(bridges) > _MOST_BRIDGES_NAMED:
        job.progress.warn(
            tr(
                "In all, {count} parts were linked. The field “note” marks them.",
                count=len(bridges),
            )
        )
    return graph, notes
