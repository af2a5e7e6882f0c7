from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.neighbours import correction, model_neighbours
from .framework.outputs import TableOutput, TextValue, Value
from .framework.sources import Sources


def declare() -> Declaration:
    return Declaration(
        name="comparemodels",
        title=tr("Compare models"),
        group=Group.EXPLAIN,
        summary=tr("Sets fitted models side by side: their fit, and the pattern that they leave."),
        when=tr(
            "Use it after fitting several models of one outcome to the same villages: spatial "
            "regression, GWR, MGWR, the random forest or geographically weighted XGBoost."
        ),
        reading=tr(
            "Compare R² only between fits that use the same information. A lower AICc is better, "
            "as it charges for flexibility. A residual Moran's I near 0 means that the model has "
            "left no spatial pattern unexplained."
        ),
        tags=tr("comparison, fit, AICc, residuals, Moran, LISA, OLS, GWR, MGWR"),
        limit=Limit(rows=300_000),
        parameters=[
            Sources(
                "LAYERS",
                tr("Fitted layers"),
                tr("The output layers of the models. One layer may hold several models."),
            ),
            *model_neighbours(),
            correction(),
            common.seed(),
        ],
        outputs=[
            TableOutput(
                "OUTPUT", tr("Model comparison"), tr("One row for each model and definition.")
            ),
            TableOutput(
                "RESIDUAL_TESTS", tr("Residual tests"), tr("Moran's I and LISA counts, by model.")
            ),
            common.report(),
            Value("MODEL_COUNT", tr("Number of models")),
            TextValue("BEST_MODEL", tr("Model with the lowest AICc")),
        ],
    )
