"""The settings and the sample of a run."""

import math
import re
import unicodedata

import numpy as np

from ...data.job import Job
from ...data.sample import Sample, take_sample
from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...stats.arrays import Floats
from ...stats.gwr.settings import Settings, fewest_rows


def read_settings(job: Job, multiscale: bool) -> Settings:
    def listed(parameter: str) -> list[float]:
        return read_bandwidths(job.get(parameter))

    return Settings(
        multiscale=multiscale,
        kernel=job["KERNEL"],
        adaptive=job["BANDWIDTH_TYPE"] == "adaptive",
        standardize=job["STANDARDIZE"],
        engine=job["ENGINE"],
        family=job.get("FAMILY", "gaussian"),
        precision=job["PRECISION"],
        given=listed("BANDWIDTH"),
        lower=listed("MIN_BANDWIDTH"),
        upper=listed("MAX_BANDWIDTH"),
        damping=job.get("DAMPING"),
        audit=job.get("AUDIT", False),
        audit_lowers=[value for value in listed("AUDIT_BOUNDS") if not math.isnan(value)],
        audit_starts=[value for value in listed("AUDIT_STARTS") if not math.isnan(value)],
        seed=job["SEED"],
    )


def read_bandwidths(value: str | float | None) -> list[float]:
    """A number, or a list in which “auto”, an empty place and 0 are NaN: left to the search."""
    if not value:
        return []
    text = unicodedata.normalize("NFKC", str(value)).strip("[] ;,")
    # Beside semicolons, a comma may be a decimal or a thousands mark, and is refused.
    parts = re.split(r"\s*;\s*" if ";" in text else r"\s*[,、]\s*|\s+", text)
    if all(re.fullmatch(r"auto|0|([1-9]\d*|0(?=\.))(\.\d*)?|", part.lower()) for part in parts):
        return [
            math.nan if part.lower() in ("auto", "") else float(part) or math.nan for part in parts
        ]
    raise Refusal(
        tr(
            "“{text}” is not a list of bandwidths. Write plain numbers with semicolons between "
            "them, such as “60; 1200; auto”.",
            text=value,
        )
    )


def read_sample(job: Job, settings: Settings) -> tuple[Sample, list[str], Floats | None]:
    """The sample, the predictors' names, and any exposure, which is the sample's last column."""
    names, exposure = job["PREDICTORS"], job.get("EXPOSURE")
    if exposure and settings.family != "poisson":
        raise Refusal(tr("Only a count has an exposure. Clear it, or change the kind of outcome."))
    if exposure in (*names, job["TARGET"]):
        raise Refusal(
            tr("Field “{field}” is the exposure, so it cannot have another role.", field=exposure)
        )
    fields = [*names, exposure] if exposure else names
    sample = take_sample(job, fields, target="number", minimum=fewest_rows(len(names)))
    _require_family(sample, settings)
    if exposure and sample.X[:, -1].min() <= 0:
        raise Refusal(
            tr(
                "The exposure “{field}” must be above 0. Filter out the features where it is not.",
                field=exposure,
            )
        )
    return sample, names, sample.X[:, -1].copy() if exposure else None


def _require_family(sample: Sample, settings: Settings) -> None:
    y = sample.y
    if settings.family == "poisson" and (wrong := (y < 0) | (y != y.round())).any():
        raise Refusal(
            tr(
                "Field “{field}” holds {value:g}, which is not a count. Choose a count, or treat "
                "the outcome as an amount.",
                field=sample.target,
                value=y[wrong][0],
            )
        )
    if settings.family == "logistic" and (wrong := ~np.isin(y, (0, 1))).any():
        raise Refusal(
            tr(
                "Field “{field}” holds {value:g}, and a logistic outcome is 0 or 1. Recode it, or "
                "treat the outcome as an amount.",
                field=sample.target,
                value=y[wrong][0],
            )
        )
