"""From values and a connected graph to numbered zones."""

from dataclasses import dataclass

import numpy as np

from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Bools, Floats, Ints
from ...stats.neighbours import Graph
from ...stats.parallel import fan_out
from ...stats.progress import SILENT, Progress
from ...stats.scaling import is_constant, standardize
from .cuts import NEGLIGIBLE, Cuts, cut_tree, elbow
from .hierarchy import LINKAGES, spanning_tree
from .refinement import refine

ELBOW_ZONES = 15


@dataclass(frozen=True)
class Zoning:
    """Zone 1 has the most features. `curve[k - 1]` is the share of the total sum of squares left
    within k zones, before refinement. A ratio is the share between zones."""

    zone: Ints
    ratio: float
    unrefined_ratio: float
    curve: Floats

    @property
    def count(self) -> int:
        return int(self.zone.max())


@dataclass(frozen=True)
class MinimumSize:
    """The least that a zone may hold: a number of features, or a sum of `sizes`."""

    limit: float = 0.0
    sizes: Floats | None = None

    def sizes_of(self, rows: int) -> Floats:
        return np.ones(rows) if self.sizes is None else self.sizes


NO_MINIMUM = MinimumSize()


def comparable(values: Floats, share_a_unit: Bools) -> Floats:
    """Z-scores, except that the columns that share a unit keep their spreads relative to one
    another, and weigh together as much as that many z-scores."""
    scores = standardize(values)
    shared = share_a_unit & ~is_constant(values)
    if shared.any():
        variances = values[:, shared].var(axis=0)
        scores[:, shared] *= np.sqrt(variances / variances.mean())
    return scores


def find_zones(
    values: Floats,
    graph: Graph,
    *,
    zones: int = 0,
    linkage: str = "ward",
    refined: bool = True,
    minimum: MinimumSize = NO_MINIMUM,
    progress: Progress = SILENT,
) -> Zoning:
    """`zones` of 0 picks the elbow. `graph` must be connected and symmetric."""
    sizes = minimum.sizes_of(len(values))
    _check(values, sizes, minimum.limit)
    charted = max(ELBOW_ZONES, zones)
    cuts = _cuts(values, graph, linkage, charted, minimum, progress.part(0, 0.7))
    count = _choose_count(cuts, zones, minimum, progress)
    labels = cuts.labels(count)
    unrefined_ratio = between_ratio(values, labels)
    if refined:
        labels = refine(values, graph, labels, sizes, minimum.limit, progress.part(0.7, 1))
    return Zoning(
        zone=_numbered_by_count(labels),
        ratio=between_ratio(values, labels),
        unrefined_ratio=unrefined_ratio,
        curve=cuts.within / cuts.within[0],
    )


def compare_linkages(
    values: Floats,
    graph: Graph,
    zones: int,
    linkages: tuple[str, ...] = LINKAGES,
    *,
    minimum: MinimumSize = NO_MINIMUM,
    progress: Progress = SILENT,
) -> dict[str, Floats]:
    """Each linkage's curve up to `zones`, as in `Zoning`."""

    def curve(linkage: str) -> Floats:
        within = _cuts(values, graph, linkage, zones, minimum, SILENT).within
        return np.asarray(within / within[0])

    return dict(zip(linkages, fan_out(curve, linkages, progress), strict=True))


def zone_means(values: Floats, labels: Ints) -> Floats:
    """One row for each label from 0."""
    sums = np.column_stack([np.bincount(labels, column) for column in values.T])
    return np.asarray(sums / np.bincount(labels)[:, None])


def between_ratio(values: Floats, labels: Ints) -> float:
    centred = values - values.mean(axis=0)
    between = np.bincount(labels) @ np.sum(zone_means(centred, labels) ** 2, axis=1)
    return float(between / np.sum(centred**2))


def _cuts(
    values: Floats, graph: Graph, linkage: str, zones: int, minimum: MinimumSize, progress: Progress
) -> Cuts:
    tree = spanning_tree(values, graph, linkage, progress)
    return cut_tree(values, tree, zones, minimum.sizes_of(len(values)), minimum.limit)


def _check(values: Floats, sizes: Floats, limit: float) -> None:
    if is_constant(values).all():
        raise Refusal(
            tr("The chosen fields are constant, so there is nothing to zone. Choose other fields.")
        )
    if sizes.sum() < limit:
        raise Refusal(
            tr(
                "The minimum size, {limit}, is more than the whole layer holds ({total}). "
                "Lower the minimum size.",
                limit=f"{limit:,.10g}",
                total=f"{sizes.sum():,.10g}",
            )
        )


def _choose_count(cuts: Cuts, asked: int, minimum: MinimumSize, progress: Progress) -> int:
    reached = len(cuts.within)
    # A curve that stops early has no flat tail, so it is continued level.
    level = np.pad(cuts.within, (0, max(0, ELBOW_ZONES - reached)), mode="edge")
    count = min(reached, asked or elbow(level))
    if count < (asked or 2):
        varied = cuts.within[-1] > NEGLIGIBLE * cuts.rows * cuts.within[0]
        progress.warn(_why_fewer(count, minimum.limit > 0 and varied))
    elif asked == 0:
        progress.log(tr("Chose {count} zones, at the elbow of the sum of squares.", count=count))
    return count


def _why_fewer(count: int, limited_by_size: bool) -> str:
    if limited_by_size:
        return tr(
            "The number of zones stopped at {count}: another cut would leave a zone below the "
            "minimum size.",
            count=count,
        )
    return tr(
        "The number of zones stopped at {count}: the features within each zone are all alike.",
        count=count,
    )


def _numbered_by_count(labels: Ints) -> Ints:
    _, first_rows, counts = np.unique(labels, return_index=True, return_counts=True)
    return np.argsort(np.lexsort((first_rows, -counts)))[labels] + 1
