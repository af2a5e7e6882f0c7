"""A classifier as JSON values, arrays and bytes, and back. docs/survey-files.md has the layout."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ...stats.encoding import Encoding
from .classifier import Classifier
from .ensemble import Ensemble
from .familiarity import Familiarity
from .predictors import CatBoost, Forest, Kernel, LightGBM, Linear, XGBoost
from .shapley import Walks

_FORM_OF_MEMBER = {
    "logistic": Linear,
    "lda": Linear,
    "svm": Kernel,
    "forest": Forest,
    "xgboost": XGBoost,
    "lightgbm": LightGBM,
    "catboost": CatBoost,
}


def to_state(model: Classifier) -> dict[str, Any]:
    ensemble = model.ensemble
    return {
        "encoding": _parts(ensemble.encoding),
        "members": [
            {"name": name, "weight": weight, "parts": _parts(ensemble.members[name])}
            for name, weight in ensemble.weights.items()
        ],
        "set_threshold": model.set_threshold,
        "familiarity": _parts(model.familiarity),
        "walks": _parts(model.walks),
    }


def from_state(state: Mapping[str, Any]) -> Classifier:
    members = state["members"]
    return Classifier(
        ensemble=Ensemble(
            encoding=Encoding(**state["encoding"]),
            members={m["name"]: _FORM_OF_MEMBER[m["name"]](**m["parts"]) for m in members},
            weights={m["name"]: float(m["weight"]) for m in members},
        ),
        set_threshold=float(state["set_threshold"]),
        familiarity=Familiarity(**state["familiarity"]),
        walks=Walks(**state["walks"]),
    )


def _parts(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}
