from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, TextValue, Value
from .framework.parameters import Integer, Number


def forest_settings(when_empty: str) -> list[Number]:
    """`when_empty` is a sentence on what happens to a setting that is left empty."""
    depth = tr("0 means no limit.")
    share = tr("0 means the square root of their number.")
    return [
        Integer("TREES", tr("Trees in the forest"), when_empty, None, 10, 2000, True),
        Integer("MAX_DEPTH", tr("Depth of a tree"), f"{depth} {when_empty}", None, 0, 100, True),
        Integer("MIN_LEAF", tr("Fewest villages in a leaf"), when_empty, None, 1, 1000, True),
        Number(
            "FEATURE_SHARE",
            tr("Share of the predictors tried at a split"),
            f"{share} {when_empty}",
            minimum=0,
            maximum=1,
            advanced=True,
        ),
    ]


def declare() -> Declaration:
    settings = forest_settings(tr("Left empty, it is tuned."))
    return Declaration(
        name="forestshap",
        title=tr("Random forest with SHAP"),
        group=Group.EXPLAIN,
        summary=tr("Ranks the factors that go with an outcome, and shows how each does."),
        when=tr(
            "Use it when the links may be curved, have thresholds or depend on each other. It "
            "tunes one forest for the whole area, and tests it on places that it has not seen."
        ),
        reading=tr(
            "Each “shap_” field says how far that factor moves a village's prediction from the "
            "average, in the outcome's unit. Judge the model by its held-out R², and trust a "
            "factor if it also leads in the report's checks. These are associations, not causes."
        ),
        tags=tr("random forest, SHAP, importance, machine learning, nonlinear, interaction"),
        limit=Limit(rows=100_000, fields=60),
        parameters=[
            common.villages(),
            common.target(),
            common.predictors(),
            common.group(
                tr("Whole groups are held out for testing. Left empty, blocks of the map are.")
            ),
            common.categorical(),
            *settings,
            Integer(
                "BOOTSTRAPS",
                tr("Bootstrap refits"),
                tr("Refits on resampled villages, to see how firm the ranking is. 0 skips them."),
                default=50,
                minimum=0,
                maximum=1000,
                advanced=True,
            ),
            common.seed(),
            common.prefix(),
        ],
        outputs=[
            TableOutput(
                "OUTPUT", tr("Forest and SHAP"), tr("The villages, with predictions and SHAP.")
            ),
            TableOutput(
                "IMPORTANCE", tr("Importance"), tr("Each predictor's importance, and its checks.")
            ),
            TableOutput("TUNING", tr("Tuning"), tr("The error of every forest that was tried.")),
            common.report(),
            common.model(),
            Value("CV_R2", tr("Held-out R²")),
            Value("OOB_R2", tr("Out-of-bag R²")),
            Value("R2", tr("In-sample R²")),
            TextValue("SHAP_FIELDS", tr("SHAP fields")),
            *(Value(setting.name, setting.label) for setting in settings),
        ],
    )
