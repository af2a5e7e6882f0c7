from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, TextValue, Value
from .framework.parameters import File


def declare() -> Declaration:
    return Declaration(
        name="applymodel",
        title=tr("Apply saved model"),
        group=Group.CLASSIFY,
        summary=tr("Predicts for other villages with a model that was saved earlier."),
        when=tr(
            "Use it for a new survey or a neighbouring county, with a model saved by the "
            "classification, the random forest, GWXGBoost, GWR or MGWR. The layer needs the "
            "model's predictors under the same names and in the same units, in any order."
        ),
        reading=tr(
            "The fields are those of the algorithm that saved the model. Where “outside” is 1, a "
            "village lies beyond what the model was trained on, and “note” says how: trust its "
            "result least. Those villages are hatched, or for a classifier those to review."
        ),
        tags=tr("predict, apply, transfer, saved model"),
        limit=Limit(rows=200_000),
        parameters=[
            common.villages_or_table(all_fields=True),
            File(
                "MODEL",
                tr("Saved model"),
                tr("A file saved by one of the algorithms. Opening it runs no code."),
                common.model_filter(),
            ),
            common.prefix(),
        ],
        outputs=[
            TableOutput("OUTPUT", tr("Predictions"), tr("The villages, with the model's results.")),
            TableOutput(
                "SHAP_VALUES",
                tr("SHAP values"),
                tr("For a classification: each predictor's contribution, village by village."),
            ),
            common.report(),
            Value("OUTSIDE", tr("Villages outside the training range")),
            TextValue("SHAP_FIELDS", tr("SHAP fields")),
        ],
    )
