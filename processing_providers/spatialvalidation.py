from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .forestshap import forest_settings
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import LayerOutput, TableOutput, Value
from .framework.parameters import Choice, Integer, Number
from .framework.sources import FieldName


def upper_group() -> FieldName:
    help = tr("A second, larger kind of unit. Each is held out in turn.")
    return FieldName("UPPER_GROUP", tr("City or region"), help, optional=True)


def declare() -> Declaration:
    return Declaration(
        name="spatialvalidation",
        title=tr("Spatial cross-validation"),
        group=Group.EXPLAIN,
        summary=tr("Tests how well a model predicts places far from those that it learned from."),
        when=tr(
            "Use it before you trust a model's score, or apply its lessons elsewhere. Near "
            "villages are alike, so a model can score well just by recognising the neighbourhood."
        ),
        reading=tr(
            "Compare random folds with the spatial designs, and follow R² as the buffer widens. "
            "If it falls to 0 or below, the model does no better than the average in new places. "
            "The map shows the errors when each block is held out."
        ),
        tags=tr("validation, cross-validation, blocks, buffer, transfer, leakage"),
        limit=Limit(rows=50_000, fields=60),
        parameters=[
            common.villages(),
            common.target(),
            common.predictors(),
            Choice(
                "LEARNER",
                tr("Model"),
                tr("The kind of model to test. It is fitted afresh in every fold."),
                {"forest": tr("Random forest"), "xgboost": "XGBoost", "ols": tr("Linear (OLS)")},
            ),
            common.group(tr("Each of these is held out in turn.")),
            upper_group(),
            Number(
                "BANDWIDTH",
                tr("Buffer, h (metres)"),
                tr(
                    "Training villages within 0, h and 2 h of a test village are left out. Left "
                    "empty, h is the default bandwidth of the kernel density."
                ),
                minimum=0,
            ),
            Integer(
                "REPEATS",
                tr("Repeats"),
                tr("How often the random folds, the blocks and the grid are drawn."),
                default=5,
                minimum=1,
                maximum=100,
                advanced=True,
            ),
            Integer(
                "FOLD_COUNT",
                tr("Number of folds"),
                tr("The number of random folds, and of blocks."),
                default=5,
                minimum=2,
                maximum=20,
                advanced=True,
            ),
            Number(
                "CELL_SIZE",
                tr("Side of a grid cell (metres)"),
                tr("Left empty, about 20 cells cover the villages."),
                minimum=0,
                advanced=True,
            ),
            common.categorical(),
            *forest_settings(tr("Left empty, a usual value is taken. The log states it.")),
            common.seed(),
            common.prefix(),
        ],
        outputs=[
            LayerOutput(
                "OUTPUT", tr("Held-out errors"), tr("The villages, with their block and errors.")
            ),
            TableOutput(
                "SCORES", tr("Scores"), tr("The spread of R², RMSE and MAE for each design.")
            ),
            TableOutput(
                "FOLDS", tr("Folds"), tr("Every fold's training, test and excluded counts.")
            ),
            common.report(),
            Value("RANDOM_R2", tr("R² in random folds")),
            Value("GROUP_R2", tr("R² in held-out groups")),
            Value("BLOCK_R2", tr("R² in held-out blocks")),
            Value("BUFFERED_R2", tr("R² in held-out blocks with a buffer")),
            Value("BANDWIDTH", tr("Buffer, h (metres)")),
        ],
    )
