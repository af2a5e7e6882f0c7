from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import LayerOutput, TextValue, Value
from .framework.parameters import Choice, Integer


def declare() -> Declaration:
    return Declaration(
        name="gwxgboost",
        title=tr("Geographically weighted XGBoost with SHAP maps"),
        group=Group.EXPLAIN,
        summary=tr("Maps how much each factor goes with the outcome, village by village."),
        when=tr(
            "Use it when a factor may matter in one part of the region and not in another, or "
            "only past a threshold. It works best with some hundreds of villages or more. "
            "Predictors may have gaps and may be categories."
        ),
        reading=tr(
            "The main map shows each village's leading factor. Each predictor also has a map of "
            "its contribution, in the outcome's units: red raises the prediction, blue lowers "
            "it. “shap_location” is what goes with the place but with no predictor. These are "
            "associations, not causes, and they are only as good as the held-out R²."
        ),
        tags=tr("GWXGBoost, XGBoost, SHAP, boosting, drivers, local model, hollowing"),
        limit=Limit(rows=100_000, fields=100),
        parameters=[
            common.villages(),
            common.target(),
            common.predictors(),
            common.categorical(),
            Choice(
                "METHOD",
                tr("Method"),
                tr(
                    "The per-feature form follows the published method. It is slower, less "
                    "accurate, and limited to 10,000 features."
                ),
                {
                    "anchored": tr("Global model with blended local models"),
                    "per_feature": tr("One model for each feature (as published)"),
                },
                advanced=True,
            ),
            Integer(
                "BANDWIDTH",
                tr("Bandwidth (neighbours)"),
                tr("How many villages count as near. Left empty, cross-validation chooses."),
                minimum=0,
                advanced=True,
            ),
            Integer(
                "MAX_DEPTH",
                tr("Tree depth"),
                tr("Deeper trees combine more factors. Left empty, cross-validation chooses."),
                minimum=0,
                maximum=8,
                advanced=True,
            ),
            Integer(
                "TREES",
                tr("Trees in each local model"),
                tr("More trees fit more detail. Left empty, cross-validation chooses."),
                minimum=0,
                maximum=1000,
                advanced=True,
            ),
            common.seed(),
            common.prefix(),
        ],
        outputs=[
            LayerOutput(
                "OUTPUT",
                tr("Factors"),
                tr("The villages, with predictions, SHAP values and the leading factor."),
            ),
            common.report(),
            common.model(),
            Value("CV_R2", tr("Held-out R²")),
            Value("BANDWIDTH", tr("Bandwidth (neighbours)")),
            TextValue("SHAP_FIELDS", tr("SHAP fields")),
        ],
    )
