"""The one place where independent fits fan out. The worker sets joblib's backend and size."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from .cluster import cluster_for
from .progress import SILENT, Progress

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """Threads that a library call may use: all that QGIS allows, but 1 inside `fan_out`."""
    return int(effective_n_jobs(None))


def fan_out(work: Callable[[T], R], items: Sequence[T], progress: Progress = SILENT) -> list[R]:
    """`work(item)` for each item, in order. It runs on threads, so it should release the GIL."""
    if isinstance(work, partial) and (cluster := cluster_for(work)):
        return cluster.map(work, items, progress)
    results = []
    # Matrix products inside the threads would otherwise fight over one pool of their own.
    with threadpool_limits(1, "blas") if thread_count() > 1 else nullcontext():
        for result in Parallel(prefer="threads", return_as="generator")(map(delayed(work), items)):
            results.append(result)
            progress.reach(len(results) / len(items))
    return results
