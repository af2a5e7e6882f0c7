"""Finds the models that earlier runs left in layers, and lines them up on the same features."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ...data.ground import centres
from ...data.job import Job
from ...data.row_order import canonical_order
from ...data.table import Table
from ...protocol.errors import Refusal
from ...protocol.result_names import EarlierRun, runs_with
from ...protocol.text import tr
from ...stats.arrays import Floats, Ints, Objects
from ...stats.comparison import Candidate
from ...stats.scores import corrected_aic, gaussian_log_likelihood
from .matching import match_rows, same_outcome
from .settings import CompareModelsSettings

_FEWEST_ROWS = 10


@dataclass(frozen=True)
class LinedUp:
    target: str
    """The first layer's field that holds the outcome, or an empty text."""
    y: Floats
    xy: Floats
    shapes: Objects
    candidates: list[Candidate]


@dataclass(frozen=True)
class _Found:
    """A model in a layer. `rows` are the features that it was fitted to."""

    table: Table
    model: Candidate
    xy: Floats
    y: Floats
    rows: Ints


def line_up(job: Job[CompareModelsSettings]) -> LinedUp:
    """The last model of the first layer says which outcome is compared."""
    layers = [_models_in(job, table) for table in job.settings.layers]
    reference = layers[0][-1]
    order = canonical_order([reference.y[reference.rows]], reference.xy[reference.rows])
    reference = replace(reference, rows=reference.rows[order])
    matched = [pair for models in layers for pair in _matching(job, reference, models)]
    shared = np.all([rows >= 0 for _, rows in matched], axis=0)
    if shared.sum() < _FEWEST_ROWS:
        raise Refusal(
            tr(
                "The models have {count} features in common, and at least {minimum} are needed. "
                "Fit them to the same features.",
                count=shared.sum(),
                minimum=_FEWEST_ROWS,
            )
        )
    if any(len(found.rows) > shared.sum() for found, _ in matched):
        job.progress.warn(
            tr(
                "Only the {count:,} features that every model was fitted to are compared. A model "
                "fitted to more has no AICc here.",
                count=shared.sum(),
            )
        )
    rows = reference.rows[shared]
    candidates = _distinct([(found, _on_rows(found, rows[shared])) for found, rows in matched])
    target = _outcome_field(reference)
    return LinedUp(target, reference.y[rows], reference.xy[rows], job.shapes[rows], candidates)


def _models_in(job: Job[CompareModelsSettings], table: Table) -> list[_Found]:
    xy = centres(job.ground.shapes(table))
    found = []
    runs = [run for run in runs_with("residual", table.aliases) if run.field("predicted")]
    for run in runs:
        predicted, residual = str(run.field("predicted")), str(run.field("residual"))
        if len(runs) > 1 and run.is_ambiguous("predicted"):
            raise Refusal(
                tr(
                    "Layer “{layer}” holds several models under shortened field names, which "
                    "cannot be told apart. Save the models' outputs as GeoPackages.",
                    layer=table.name,
                )
            )
        fitted, residuals = table.numbers(predicted), table.numbers(residual)
        y = fitted + residuals
        rows = np.flatnonzero(np.isfinite(y + xy[:, 0]))
        if len(rows):
            taken = [other.field("predicted") for other in runs]
            model = _identify(table, run, fitted, residuals, taken)
            found.append(_Found(table, model, xy, y, rows))
    if not found:
        raise Refusal(
            tr(
                "Layer “{layer}” holds no fitted model: it has no values in fields “predicted” "
                "and “residual”. Choose the output layer of a regression or a learner.",
                layer=table.name,
            )
        )
    return found


def _identify(
    table: Table, run: EarlierRun, fitted: Floats, residuals: Floats, predictions: list[str | None]
) -> Candidate:
    """Each algorithm is known by a field that only it writes."""
    own = residuals[np.isfinite(residuals)]

    def column(result: str) -> Floats | None:
        name = run.field(result)
        # Cut short in a shapefile, `predicted_cv` may have the name of some run's prediction.
        return table.numbers(name) if name and name not in predictions else None

    def constant(result: str) -> float:
        values = column(result)
        return np.nan if values is None else float(values[np.isfinite(residuals)][0])

    if (reduced := column("reduced")) is not None:
        fits = {"structural": fitted, "reduced": reduced}
        return Candidate(tr("Spatial lag"), fits, residuals, aicc=constant("aicc"))
    if (systematic := column("systematic")) is not None:
        fits = {"filtered": fitted, "systematic": systematic}
        return Candidate(tr("Spatial error"), fits, residuals, aicc=constant("aicc"))
    if run.prefix.lower().endswith("ols_"):
        return Candidate("OLS", {"predictors": fitted}, residuals, aicc=constant("aicc"))
    for name in ("MGWR", "GWR"):
        if np.isfinite(parameters := constant(f"{name}_enp")):
            aicc = corrected_aic(gaussian_log_likelihood(own), parameters, len(own))
            return Candidate(name, {"local": fitted}, residuals, aicc=aicc)
    if run.field("local_r2"):
        return Candidate(table.name, {"local": fitted}, residuals)

    fits = {"learner": fitted}
    if (held_out := column("predicted_cv")) is not None:
        fits["held_out"] = held_out
    if run.field("shap_location"):
        return Candidate("GWXGBoost", fits, residuals)
    return Candidate(tr("Random forest") if run.field("shap_base") else table.name, fits, residuals)


def _matching(
    job: Job[CompareModelsSettings], reference: _Found, models: list[_Found]
) -> list[tuple[_Found, Ints]]:
    """The layer's models of the reference's outcome, with their row for each of its rows."""
    xy, y = reference.xy[reference.rows], reference.y[reference.rows]
    # Twins are paired in the layers' order, so the match is made in that order.
    in_layer = np.argsort(reference.rows)
    matched = []
    for found in models:
        match = np.empty(len(y), dtype=np.int64)
        match[in_layer] = match_rows(
            xy[in_layer], y[in_layer], found.xy[found.rows], found.y[found.rows]
        )
        same_place = match_rows(xy, 0 * y, found.xy[found.rows], np.zeros(len(found.rows)))
        if 0 < 0.9 * np.sum(same_place >= 0) <= np.sum(match >= 0):
            matched.append((found, np.where(match >= 0, found.rows[match], -1)))
    layers = {"layer": models[0].table.name, "first": reference.table.name}
    if not matched and (same_place < 0).all():
        raise Refusal(
            tr(
                "Layer “{layer}” does not have the same features as “{first}”. Fit all the "
                "models to one layer.",
                **layers,
            )
        )
    if not matched:
        raise Refusal(
            tr(
                "Layer “{layer}” was not fitted to the same outcome as “{first}”. Compare models "
                "of one outcome, in one unit.",
                **layers,
            )
        )
    if len(matched) < len(models):
        job.progress.warn(
            tr("Models of another outcome in layer “{layer}” are left out.", layer=layers["layer"])
        )
    return matched


def _on_rows(found: _Found, rows: Ints) -> Candidate:
    model = found.model
    return replace(
        model,
        fits={key: v[rows] for key, v in model.fits.items() if np.isfinite(v[rows]).all()},
        residuals=model.residuals[rows],
        aicc=model.aicc if len(rows) == len(found.rows) else np.nan,
    )


def _distinct(models: list[tuple[_Found, Candidate]]) -> list[Candidate]:
    """A model that a chain has carried into several layers counts once, and no name repeats."""
    kept: list[tuple[_Found, Candidate]] = []
    for found, model in models:
        if not any(
            model.fits.keys() == other.fits.keys()
            and np.allclose(model.residuals, other.residuals, 0, 1e-7 * other.residuals.std())
            for _, other in kept
        ):
            kept.append((found, model))
    uses, seen = Counter(model.name for _, model in kept), Counter[str]()
    named = []
    for found, model in kept:
        seen[model.name] += 1
        name = f"{model.name} {seen[model.name]} ({found.table.name})"
        named.append(replace(model, name=name) if uses[model.name] > 1 else model)
    return named


def _outcome_field(found: _Found) -> str:
    table = found.table
    for name in table.aliases:
        if name not in table.text_fields and same_outcome(
            found.y[found.rows], table.parse(name).values[found.rows]
        ):
            return name
    return ""
