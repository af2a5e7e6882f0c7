"""The graph that a job's NEIGHBOURS parameters ask for."""

from dataclasses import replace

from ..protocol.text import tr
from ..stats.arrays import Floats, Objects
from ..stats.neighbours import Graph, Neighbourhood, islands
from .job import Job


def polygons_of(job: Job, shapes: Objects) -> Objects | None:
    return shapes if job.input.geometry == "polygon" else None


def excuse_crs_for_contiguity(job: Job) -> None:
    """Which polygons touch does not depend on the unit of their coordinates."""
    if job["NEIGHBOURS"] in ("queen", "rook"):
        job.allow_missing_crs()


def chosen_neighbours(job: Job) -> Neighbourhood:
    return Neighbourhood(job["NEIGHBOURS"], job["K"], job["DISTANCE"])


def model_graph(job: Job, xy: Floats, shapes: Objects) -> Graph:
    """For models and their residuals, where automatic means the k nearest, for polygons too."""
    choice = chosen_neighbours(job)
    if choice.kind == "automatic":
        choice = replace(choice, kind="nearest")
    graph = choice.build(xy, polygons_of(job, shapes), progress=job.progress)
    if islands(graph).any():
        job.progress.warn(
            tr(
                "Features with no neighbour: {count}. They count in the fit, with no spatial "
                "term. Choose the k nearest to give them neighbours.",
                count=islands(graph).sum(),
            )
        )
    return graph
