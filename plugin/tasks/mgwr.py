from ..worker.job import Job
from ..worker.result import Result
from .gwr import apply, fit_and_describe

__all__ = ["apply", "run"]


def run(job: Job) -> Result:
    return fit_and_describe(job, multiscale=True)
