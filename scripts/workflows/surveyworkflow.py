from settlement_lab.plugin.settlementlab.protocol.text import tr
from settlement_lab.plugin.settlementlab.tools import common
from settlement_lab.plugin.settlementlab.tools.classifysettlements.settings import ClassifySettings
from settlement_lab.plugin.settlementlab.tools.cleanoutliers.settings import CleaningSettings
from settlement_lab.plugin.settlementlab.tools.parameters import FieldNames
from settlement_lab.plugin.settlementlab.tools.summarizeclasses.settings import (
    SummarizeClassesSettings,
)

from .builder import Builder


def build():
    model = Builder(
        tr("Classify settlements from a survey"),
        summary=tr("From a typed survey to a type for every village, and a plan by township."),
        help=tr(
            "Cleans the survey, learns the types from the villages that have one, classifies the "
            "rest, and sums up by township. Identify a village to see its type, the confidence "
            "and the three main reasons. Hatched villages are worth a field visit."
        ),
        tags=tr("survey, classify, typology, settlement type, workflow"),
    )
    villages = model.input("INPUT", common.villages_or_table())
    target = model.input_of(ClassifySettings, "TARGET")
    indicators = model.input(
        "PREDICTORS",
        FieldNames(
            tr("Survey fields"),
            tr("The indicators to clean and to learn from. They may hold typing errors and gaps."),
        ),
    )
    group = model.input_of(SummarizeClassesSettings, "GROUP")
    clean = model.step(
        "clean",
        "cleanoutliers",
        INPUT=villages,
        FIELDS=indicators,
        TEMPLATE=model.input_of(CleaningSettings, "TEMPLATE"),
        RULES=model.input_of(CleaningSettings, "RULES"),
    )
    strategies = model.input_of(SummarizeClassesSettings, "STRATEGIES")
    classify = model.step(
        "classify",
        "classifysettlements",
        INPUT=clean["OUTPUT"],
        TARGET=target,
        PREDICTORS=indicators,
        CATEGORICAL=clean["NOMINAL_FIELDS"],
        SEED=model.input("SEED", common.seed()),
    )
    summarize = model.step(
        "summarize",
        "summarizeclasses",
        INPUT=classify["OUTPUT"],
        TARGET=classify["CLASS_FIELD"],
        BEFORE=target,
        GROUP=group,
        STRATEGIES=strategies,
        TEMPLATE=True,
    )
    model.output("OUTPUT", tr("Settlement types"), classify)
    model.output("PLAN", tr("Village plan"), summarize)
    model.output("COMPOSITION", tr("Types by group"), summarize, "COMPOSITION")
    model.output("CHANGES", tr("Changes"), clean, "CHANGES")
    model.output("REPORT", tr("Classification report"), classify, "REPORT")
    model.output("PLAN_REPORT", tr("Plan report"), summarize, "REPORT")
    model.output("CLEANING_REPORT", tr("Cleaning report"), clean, "REPORT")
    model.output("MODEL", tr("Saved model"), classify, "MODEL")
    return model
