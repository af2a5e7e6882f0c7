"""Distances from sites to rivers, roads and cities, and counts of events around them."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...stats.arrays import Floats, Ints, Objects
from ...stats.progress import SILENT, Progress

_SITES_AT_ONCE = 2_000
_PIECE = 32  # Segments. A long river is cut up, or its bounding box would cover every site.


@dataclass(frozen=True)
class Nearest:
    distance: Floats
    feature: Ints


def nearest_features(xy: Floats, shapes: Objects, progress: Progress = SILENT) -> Nearest:
    """A site inside a polygon is at distance 0. Of equally near features, the first wins."""
    pieces, owner = _pieces(shapes)
    tree = shapely.STRtree(pieces)
    distance, feature = np.empty(len(xy)), np.full(len(xy), len(shapes))
    for start in progress.each(range(0, len(xy), _SITES_AT_ONCE)):
        sites = shapely.points(xy[start : start + _SITES_AT_ONCE])
        (site, piece), apart = tree.query_nearest(sites, return_distance=True)
        distance[start + site] = apart
        np.minimum.at(feature, start + site, owner[piece])
    return Nearest(distance, feature)


def count_within(xy: Floats, events: Objects, radius: float) -> Ints:
    """Each point of a multipoint is an event. A line or polygon is one event, at its centroid."""
    is_point = shapely.get_dimensions(events) == 0
    places = shapely.get_coordinates(np.where(is_point, events, shapely.centroid(events)))
    return np.asarray(KDTree(places).query_ball_point(xy, radius, return_length=True))


def _pieces(shapes: Objects) -> tuple[Objects, Ints]:
    parts, owner = shapely.get_parts(shapes, return_index=True)
    long = (shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING) & (
        shapely.get_num_coordinates(parts) > 2 * _PIECE
    )
    pieces, owners = list(parts[~long]), list(owner[~long])
    for line, number in zip(parts[long], owner[long], strict=True):
        vertices = shapely.get_coordinates(line)
        for start in range(0, len(vertices) - 1, _PIECE):
            pieces.append(shapely.linestrings(vertices[start : start + _PIECE + 1]))
            owners.append(number)
    return np.array(pieces, dtype=object), np.array(owners)
