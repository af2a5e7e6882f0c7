from settlement_lab.plugin.settlementlab.protocol.text import tr
from settlement_lab.plugin.settlementlab.tools import common
from settlement_lab.plugin.settlementlab.tools.entropyindex.settings import EntropyIndexSettings
from settlement_lab.plugin.settlementlab.tools.parameters import FieldNames
from settlement_lab.plugin.settlementlab.tools.redcap.settings import RedcapSettings

from .builder import Builder


def build():
    model = Builder(
        tr("Zone rural hollowing"),
        summary=tr("From hollowing rates to hot spots, the factors behind them, and policy zones."),
        help=tr(
            "Combines the rates into one index, finds its hot spots, maps how much each factor "
            "goes with it in each village, and joins neighbours with like factors into zones. "
            "Each zone has a profile in plain words. Check the held-out R² in the report on "
            "factors before relying on the zones."
        ),
        tags=tr("hollowing, vacancy, shrinkage, hot spots, SHAP, zones, workflow"),
    )
    villages = model.input("INPUT", common.villages())
    rates = FieldNames(
        tr("Hollowing indicators"),
        tr("Such as the shares of absent households and empty houses. Not also predictors."),
    )
    indicators, predictors = (
        model.input("FIELDS", rates),
        model.input("PREDICTORS", common.predictors()),
    )
    index = model.step(
        "index",
        "entropyindex",
        INPUT=villages,
        FIELDS=indicators,
        NEGATIVE=model.input_of(EntropyIndexSettings, "NEGATIVE"),
        MILD_LIMIT=model.input_of(EntropyIndexSettings, "MILD_LIMIT"),
    )
    zone_settings = {
        name: model.input_of(RedcapSettings, name) for name in ("ZONES", "MIN_SIZE", "THEMES")
    }
    categorical, seed = (
        model.input("CATEGORICAL", common.categorical()),
        model.input("SEED", common.seed()),
    )
    hollowing = index["INDEX_FIELD"]
    spots = model.step(
        "spots", "autocorrelation", INPUT=index["OUTPUT"], TARGET=hollowing, SEED=seed
    )
    factors = model.step(
        "factors",
        "gwxgboost",
        INPUT=spots["OUTPUT"],
        TARGET=hollowing,
        PREDICTORS=predictors,
        CATEGORICAL=categorical,
        SEED=seed,
    )
    zones = model.step(
        "zones",
        "redcap",
        INPUT=factors["OUTPUT"],
        FIELDS=factors["SHAP_FIELDS"],
        TARGET=hollowing,
        CATEGORICAL=categorical,
        **zone_settings,
    )
    model.output("ZONE_POLYGONS", tr("Zones"), zones, "ZONE_POLYGONS")
    model.output("OUTPUT", tr("Villages by zone"), zones)
    model.output("FACTORS", tr("Factors"), factors)
    model.output("HOT_SPOTS", tr("Hot spots"), spots)
    model.output("INDEX", tr("Hollowing index"), index)
    model.output("REPORT", tr("Zoning report"), zones, "REPORT")
    model.output("FACTORS_REPORT", tr("Report on factors"), factors, "REPORT")
    model.output("HOT_SPOTS_REPORT", tr("Hot spot report"), spots, "REPORT")
    model.output("INDEX_REPORT", tr("Index report"), index, "REPORT")
    model.output("MODEL", tr("Saved model"), factors, "MODEL")
    return model
