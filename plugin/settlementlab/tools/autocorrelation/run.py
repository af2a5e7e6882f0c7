from dataclasses import replace

import numpy as np

from ...data.fields import Field
from ...data.job import Job
from ...data.sample import take_sample
from ...protocol.text import tr
from ...report.cluster_styles import hot_spot_style, lisa_style
from ...report.document import Report
from ...stats.moran import global_moran, hot_spots, local_moran
from ...stats.neighbours import islands, neighbour_counts
from ...stats.scores import ALPHA
from ..graphs import chosen_neighbours, polygons_of
from ..result import Result
from .settings import AutocorrelationSettings


def run(job: Job[AutocorrelationSettings]) -> Result:
    sample = take_sample(job, target="number", minimum=10)
    progress, correct, seed = job.progress, job.settings.correct, job.settings.seed
    graph = chosen_neighbours(job).build(
        sample.xy,
        polygons_of(job, sample.shapes),
        progress=progress.part(0.05, 0.2, tr("Finding neighbours")),
    )
    alone = islands(graph)
    if alone.any():
        progress.warn(tr("Features with no neighbour, not tested: {count}.", count=alone.sum()))

    stage = progress.part(0.2, 0.6, tr("Testing by permutation"))
    overall = global_moran(sample.y, graph, seed=seed, progress=stage)
    local = local_moran(sample.y, graph, correct=correct, seed=seed, progress=progress.part(0.6, 1))
    progress.log(tr("Each local test uses {count:,} permutations.", count=local.permutations))
    spots = hot_spots(sample.y, graph, correct=correct)
    hot, cold = (int(np.sum((spots.q <= ALPHA) & (sign * spots.z > 0))) for sign in (1, -1))

    name = sample.target_title
    spot_map = hot_spot_style(spots.level, alone, tr("Hot spots of {field}", field=name))
    lisa_map = lisa_style(local, tr("Clusters and outliers of {field}", field=name))
    gi_z = Field("gi_z", tr("Gi* z-score"), spots.z)
    fields = [
        lisa_map.field,
        Field("lisa_i", tr("Local Moran's I"), local.i),
        Field("lisa_p", tr("LISA p"), local.p),
        *([Field("lisa_q", tr("LISA p, corrected"), local.q)] if correct else []),
        spot_map.field,
        gi_z,
        Field("gi_p", tr("Gi* p"), spots.p),
        *([Field("gi_q", tr("Gi* p, corrected"), spots.q)] if correct else []),
        Field("neighbours", tr("Number of neighbours"), neighbour_counts(graph)),
    ]

    def report() -> Report:
        from .report import autocorrelation_report

        maps = spot_map, lisa_map
        return autocorrelation_report(
            name, sample, overall, local, (hot, cold), maps, correct, in_metres=job.input.is_located
        )

    tip = [spot_map.field, lisa_map.field, gi_z]
    return Result(
        report=report,
        sample=sample,
        fields=fields,
        notes=np.where(alone, tr("Not tested: no neighbour"), ""),
        style=replace(spot_map, tip=tip),
        views=[replace(lisa_map, tip=tip)],
        values={
            "MORAN_I": overall.i,
            "MORAN_Z": overall.z,
            "MORAN_P": overall.p,
            "HOT_SPOTS": hot,
            "COLD_SPOTS": cold,
        },
    )
