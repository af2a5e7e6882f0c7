from __future__ import annotations

from dataclasses import dataclass, replace

from ..plugin.desktop.layers.reader import is_text
from ..plugin.settlementlab.protocol.errors import Refusal
from ..plugin.settlementlab.protocol.result_names import shap_predictors, shap_runs
from ..plugin.settlementlab.protocol.text import tr
from .framework import common
from .framework.declaration import Declaration, Group, Limit
from .framework.neighbours import neighbours
from .framework.outputs import LayerOutput, TableOutput, Value
from .framework.parameters import Choice, Flag, Integer, Number, Parameter, Text
from .framework.run import Run
from .framework.sources import FieldName, FieldNames


@dataclass(frozen=True)
class FieldsOrShap(FieldNames):
    """Left empty, the per-predictor SHAP fields of the layer's one run."""

    def resolve(self, run: Run) -> list[str]:
        """With the SHAP fields' own predictors, which the profiles call high or low."""
        chosen, known = self.read(run), run.layers[self.parent].fields.names()
        predictor_of = shap_predictors(known)
        return chosen + [predictor_of[name] for name in chosen if predictor_of.get(name) in known]

    def read(self, run: Run) -> list[str]:
        chosen = super().resolve(run)
        if chosen:
            return chosen
        runs = shap_runs(run.layers[self.parent].fields.names())
        if not runs:
            raise Refusal(
                tr(
                    "The layer has no SHAP fields. Choose the fields to zone by, or run "
                    "“Geographically weighted XGBoost” first."
                )
            )
        if len(runs) > 1:
            raise Refusal(
                tr(
                    "The layer has SHAP fields from {count} runs. Choose the fields of one run.",
                    count=len(runs),
                )
            )
        return list(runs[0].shap_fields())


@dataclass(frozen=True)
class OutcomeParts(FieldName):
    """The fields that add up to the outcome: the one chosen, or a SHAP run's prediction and
    residual."""

    def resolve(self, run: Run) -> list[str]:
        runs = shap_runs(run.layers[self.parent].fields.names())
        parts = [found.field(part) for found in runs for part in ("predicted", "residual")]
        known = [part for part in parts if part]
        return super().resolve(run) or (known if len(runs) == 1 and len(known) == 2 else [])

    def read(self, run: Run) -> list[str]:
        return self.resolve(run)

    def show(self, value: list[str]) -> str:
        return " + ".join(value)


@dataclass(frozen=True)
class NameField(FieldName):
    """Left empty, the text field whose first values are the most varied words."""

    def resolve(self, run: Run) -> list[str]:
        layer = run.layers[self.parent]
        variety = {}
        for name in (field.name() for field in layer.fields if is_text(field)):
            texts = {str(feature[name]) for feature in layer.features}
            if "\ufffd" not in "".join([name, *texts]):
                variety[name] = sum(not text[-1:].isdigit() for text in texts)
        guess = [max(variety, key=variety.__getitem__)] if variety else []
        return super().resolve(run) or [n for n in guess if variety[n] > len(layer.features) / 3]


def declare() -> Declaration:
    return Declaration(
        name="redcap",
        title=tr("REDCAP zoning"),
        group=Group.ZONE,
        summary=tr("Divides the area into a few connected zones of similar villages."),
        when=tr(
            "Use it to draw zones that can each have one policy. Zone by the SHAP fields of a "
            "model to group villages where the same factors go with the outcome, or by any "
            "indicators to group villages that are alike."
        ),
        reading=tr(
            "Zone 1 has the most villages. Each zone's profile names the fields that set it "
            "apart. The ratio is the share of all variation that lies between the zones: the "
            "nearer to 1, the more alike the villages within a zone."
        ),
        tags=tr("REDCAP, SKATER, regionalisation, zones, districts, clustering, contiguity"),
        limit=Limit(rows=500_000),
        parameters=[*_main_parameters(), *_advanced_parameters()],
        outputs=[
            LayerOutput("OUTPUT", tr("Villages by zone"), tr("The villages, with “zone”.")),
            LayerOutput(
                "ZONE_POLYGONS",
                tr("Zones"),
                tr("One labelled polygon for each zone, with its profile."),
                by_default=True,
            ),
            TableOutput("PROFILES", tr("Zone profiles"), tr("The profiles as a plain table.")),
            common.report(),
            Value("ZONE_COUNT", tr("Number of zones")),
            Value("RATIO", tr("Between-zone share of the sum of squares")),
        ],
    )


def _main_parameters() -> list[Parameter]:
    return [
        common.villages(),
        FieldsOrShap(
            "FIELDS",
            tr("Fields to zone by"),
            tr("Left empty, the layer's SHAP fields are used, if they come from a single run."),
            optional=True,
        ),
        Integer(
            "ZONES",
            tr("Number of zones (0 for automatic)"),
            tr("0 takes the elbow: the number after which further zones add little."),
            default=0,
            minimum=0,
            maximum=1000,
        ),
        OutcomeParts(
            "TARGET",
            tr("Outcome to describe"),
            tr("Its mean is given for each zone. It does not shape the zones."),
            optional=True,
        ),
        Number(
            "MIN_SIZE",
            tr("Minimum size of a zone"),
            tr(
                "A number of villages, or a total of the size field. Left empty, it is 2% of the "
                "whole if the number of zones is automatic, and otherwise there is none."
            ),
            minimum=0,
        ),
    ]


def _advanced_parameters() -> list[Parameter]:
    return [
        FieldName(
            "SIZE_FIELD",
            tr("Size field"),
            tr("Summed over a zone to give its size, such as population."),
            optional=True,
            advanced=True,
        ),
        Text(
            "THEMES",
            tr("Themes"),
            tr("Groups of fields to sum in the profiles, one a line, as in “Land: slope, area”."),
            lines=True,
            advanced=True,
        ),
        Choice(
            "LINKAGE",
            tr("Linkage"),
            tr("How groups of villages are merged. The report compares the linkages."),
            {
                "ward": tr("Full-order Ward"),
                "average": tr("Full-order average"),
                "complete": tr("Full-order complete"),
                "single": tr("Full-order single"),
                "skater": tr("First-order single (SKATER)"),
            },
            advanced=True,
        ),
        Flag(
            "REFINE",
            tr("Refine the borders"),
            tr("Moves border villages to the zone that they resemble more. Zones stay connected."),
            default=True,
            advanced=True,
        ),
        Choice(
            "SCALING",
            tr("Scaling"),
            tr("Fields in one unit, as SHAP fields are, should keep their relative sizes."),
            {
                "automatic": tr("Standardise all but SHAP fields"),
                "all": tr("Standardise all fields"),
                "none": tr("Use the values as they are"),
            },
            advanced=True,
        ),
        *neighbours(tr("Automatic means touching polygons (queen), or Delaunay for points.")),
        NameField(
            "NAME_FIELD",
            tr("Name field"),
            tr("Names islands and exclaves in the log. Left empty, a likely field is used."),
            optional=True,
            advanced=True,
        ),
        replace(
            common.categorical(),
            help=tr("Predictors that are codes, which a profile should not call high or low."),
        ),
        common.prefix(),
    ]
