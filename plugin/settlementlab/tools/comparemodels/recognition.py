"""Which models a layer holds: by its run records, or else by the documented field names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ...data.result_names import EarlierRun, runs_with
from ...data.table import Table
from ...protocol.errors import Refusal
from ...protocol.record import RunRecord
from ...protocol.text import tr

# A kind of model: the definition of its prediction, and the result that gives a second fit.
KINDS = {
    "ols": ("predictors", {}),
    "lag": ("structural", {"reduced": "reduced"}),
    "error": ("filtered", {"systematic": "systematic"}),
    "gwr": ("local", {}),
    "mgwr": ("local", {}),
    "local": ("local", {}),
    "gwxgboost": ("learner", {"held_out": "predicted_cv"}),
    "forestshap": ("learner", {"held_out": "predicted_cv"}),
    "learner": ("learner", {"held_out": "predicted_cv"}),
}
_RESULTS = "predicted", "residual", "reduced", "systematic", "predicted_cv", "aicc"


@dataclass(frozen=True)
class StoredModel:
    kind: str
    fields: Mapping[str, str]
    """The layer's field for each result that it has. `enp` is the count of parameters."""

    def name(self, layer: str) -> str:
        names = {
            "ols": "OLS",
            "lag": tr("Spatial lag"),
            "error": tr("Spatial error"),
            "gwr": "GWR",
            "mgwr": "MGWR",
            "gwxgboost": "GWXGBoost",
            "forestshap": tr("Random forest"),
        }
        return names.get(self.kind, layer)


def stored_models(table: Table) -> list[StoredModel]:
    """In the order of their fields."""
    recorded = [model for record in table.records for model in _recorded(record)]
    claimed = {field for record in table.records for field in record.results.values()}
    names = [name for name in table.aliases if name not in claimed]
    runs = [run for run in runs_with("residual", names) if run.field("predicted")]
    if len(runs) > 1 and any(run.is_ambiguous("predicted") for run in runs):
        raise Refusal(
            tr(
                "Layer “{layer}” holds several models under shortened field names, which "
                "cannot be told apart. Save the models' outputs as GeoPackages.",
                layer=table.name,
            )
        )
    predictions = [run.field("predicted") for run in runs]
    models = [*recorded, *(_by_names(run, predictions) for run in runs)]
    return sorted(models, key=lambda model: list(table.aliases).index(model.fields["residual"]))


def _recorded(record: RunRecord) -> Iterator[StoredModel]:
    several = record.algorithm == "spatialregression"
    for kind in ("ols", "lag", "error") if several else (record.algorithm,):
        roles = {result: f"{kind}_{result}" if several else result for result in _RESULTS}
        roles["enp"] = f"{kind}_enp"
        fields = {key: record.results[r] for key, r in roles.items() if r in record.results}
        if {"predicted", "residual"} <= set(fields):
            yield StoredModel(kind if kind in KINDS else "learner", fields)


def _by_names(run: EarlierRun, predictions: list[str | None]) -> StoredModel:
    """Each algorithm is known by a field that only it writes."""
    found = {result: run.field(result) for result in _RESULTS}
    # Cut short in a shapefile, `predicted_cv` may have the name of some run's prediction.
    if found["predicted_cv"] in predictions:
        found["predicted_cv"] = None
    found["enp"] = run.field("mgwr_enp") or run.field("gwr_enp")
    signs = {
        "mgwr": run.field("mgwr_enp"),
        "gwr": run.field("gwr_enp"),
        "lag": found["reduced"],
        "error": found["systematic"],
        "ols": found["aicc"],
        "local": run.field("local_r2"),
        # A forest writes this field too, for a predictor that is called so.
        "gwxgboost": run.field("shap_location") and "location" not in run.names,
        "forestshap": run.field("shap_base"),
    }
    kind = next((kind for kind, sign in signs.items() if sign), "learner")
    return StoredModel(kind, {result: field for result, field in found.items() if field})
