from __future__ import annotations

from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.outputs import TableOutput, TextValue, Value
from .framework.parameters import Choice, Integer, Parameter, advanced
from .framework.sources import FieldName


def declare() -> Declaration:
    return Declaration(
        name="classifysettlements",
        title=tr("Classify settlements"),
        group=Group.CLASSIFY,
        summary=tr("Learns the types from the villages that have one, and classifies the rest."),
        when=tr(
            "Use it when some villages already have a type, ideally 20 or more of each. Seven "
            "models are compared, and the best three vote. Predictors may be numbers or "
            "categories, and may have gaps."
        ),
        reading=tr(
            "“class_final” is the given type, or else the predicted one. Identify a village to see "
            "the confidence and the three main reasons, each with the percentage points that it "
            "adds. Hatched villages are worth a field visit. The accuracy was measured on "
            "villages that the model had not seen."
        ),
        tags=tr("classify, typology, settlement type, ensemble, machine learning, SHAP, SMOTE"),
        limit=Limit(
            rows=100_000,
            fields=100,
            alternative=tr("Train on a selection, save the model, and use “Apply saved model”."),
        ),
        parameters=[
            common.villages_or_table(),
            FieldName(
                "TARGET",
                tr("Known type"),
                tr("The field with the types. Where it is empty, the type is predicted."),
            ),
            common.predictors(),
            common.categorical(),
            *_validation(),
            *_models(),
            common.seed(),
            common.prefix(),
        ],
        outputs=[
            TableOutput("OUTPUT", tr("Settlement types"), tr("The villages, with their types.")),
            common.report(),
            common.model(),
            TableOutput(
                "SCORES",
                tr("Scores"),
                tr("Held-out scores of every model, overall and by type, with 95% intervals."),
            ),
            TableOutput(
                "SHAP_VALUES",
                tr("SHAP values"),
                tr("Each predictor's contribution, for every village and type."),
            ),
            Value("CV_ACCURACY", tr("Accuracy, held-out")),
            Value("CV_MACRO_F1", tr("Macro-F1, held-out")),
            Value("REVIEW_COUNT", tr("Villages to check in the field")),
            TextValue("CLASS_FIELD", tr("Name of the field with the final type")),
        ],
    )


def _validation() -> list[Parameter]:
    return [
        Choice(
            "VALIDATION",
            tr("Validation"),
            tr(
                "Choose spatial blocks if the unlabelled villages lie apart from the labelled "
                "ones. A single 10% test set gives a far less certain score."
            ),
            {
                "folds": tr("Stratified folds, or whole groups if a group is given"),
                "spatial": tr("Spatial blocks"),
                "split": tr("One 90/10 split"),
            },
            advanced=True,
        ),
        advanced(
            common.group(tr("Holds out whole groups, to score the model on places new to it."))
        ),
        Integer(
            "FOLD_COUNT",
            tr("Number of folds"),
            tr("Each is held out in turn."),
            5,
            2,
            20,
            advanced=True,
        ),
    ]


def _models() -> list[Parameter]:
    return [
        Choice(
            "BALANCING",
            tr("Balancing"),
            tr("Gives rare types more say in training. The published method uses SMOTE."),
            {
                "mild weights": tr("Mild class weights"),
                "smote": tr("SMOTE (synthetic villages)"),
                "weights": tr("Full class weights"),
                "none": tr("None"),
            },
            advanced=True,
        ),
        Choice(
            "PRESET",
            tr("Model settings"),
            tr("The published settings are much slower, and rank the models by accuracy."),
            {"quick": tr("Small trees, ranked by macro-F1"), "paper": tr("Published settings")},
            advanced=True,
        ),
        Integer(
            "MEMBERS", tr("Models that vote"), tr("The best of the seven."), 3, 1, 7, advanced=True
        ),
        Integer(
            "SHAP_WALKS",
            tr("SHAP walks for each village"),
            tr("More walks give steadier reasons and take longer. 0 chooses by the layer's size."),
            0,
            0,
            1000,
            advanced=True,
        ),
    ]
