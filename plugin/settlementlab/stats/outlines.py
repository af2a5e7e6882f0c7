"""One outline for each zone."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from .arrays import Floats, Ints, Objects
from .contiguity import hairline
from .progress import SILENT, Progress


def zone_outlines(
    zone: Ints, xy: Floats, polygons: Objects | None, progress: Progress = SILENT
) -> Objects:
    """Multipolygons, zone 1 first. A point stands for the land that is nearest to it."""
    numbers = range(1, zone.max() + 1)
    if polygons is not None:
        gap = hairline(polygons)
        outlines = [_sealed(_dissolved(polygons[zone == n]), gap) for n in progress.each(numbers)]
    else:
        places, place_of = np.unique(xy, axis=0, return_inverse=True)
        cells, extent = _nearest_land(places)
        outlines = [
            shapely.intersection(_dissolved(cells[np.unique(place_of[zone == n])]), extent)
            for n in progress.each(numbers)
        ]
    return np.array([_areas_only(outline) for outline in outlines], dtype=object)


def _dissolved(polygons: Objects) -> shapely.Geometry:
    try:
        # Far quicker, but right only where neighbours share their vertices.
        union = shapely.coverage_union_all(polygons)
        if union.is_valid and np.isclose(union.area, shapely.area(polygons).sum(), 1e-9, 0):
            return union
    except shapely.errors.GEOSException:
        pass
    return shapely.union_all(shapely.make_valid(polygons))


def _sealed(outline: shapely.Geometry, gap: float) -> shapely.Geometry:
    """Fills the hairline gaps between members, which would be drawn as borders."""
    if shapely.get_num_geometries(outline.boundary) == 1:
        return outline
    sealed = outline.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre")
    return sealed if sealed.length < 0.99 * outline.length else outline


def _nearest_land(places: Floats) -> tuple[Objects, shapely.Geometry]:
    """Each place's Voronoi cell, and a margin round all the places to cut the cells to."""
    points = shapely.multipoints(places)
    if len(places) == 1:
        return np.array([points.buffer(1)]), points.buffer(1)
    spacing = np.median(KDTree(places).query(places, 2)[0][:, 1])
    margin = max(spacing, np.ptp(places, axis=0).max() / 100)
    extent = points.convex_hull.buffer(margin)
    cells = shapely.voronoi_polygons(points, extend_to=extent, ordered=True)
    return shapely.get_parts(cells), extent


def _areas_only(outline: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(outline))
    return shapely.MultiPolygon([part for part in parts if isinstance(part, shapely.Polygon)])
