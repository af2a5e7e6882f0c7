"""From a click on the map until the village card is painted, in QGIS's real window: the median of
20 villages. The layer is a forest's result for 1,108 communes and 9 predictors, with townships. It
is set beside the quickest algorithm of release 0.1.0 (commit 6fa77bf) on the same layer, in a QGIS
that is already open and with no report.
"""

import statistics

from harness import Figure, command, scratch
from releases import RELEASE

from support.cases import AGEING
from support.desktop import in_desktop

TITLE = "The village card"
SMALL_FOREST = {"TREES": 30, "MAX_DEPTH": 4, "MIN_LEAF": 2, "FEATURE_SHARE": 0.5}
LIGHTEST = ("entropyindex", "cleanoutliers")


def measure(quick):
    folder = scratch()
    layer = folder / "communes.gpkg"
    AGEING.frame().head(150 if quick else None).to_file(layer)
    given = {**AGEING.parameters, "INPUT": layer, "GROUP": "living_area", **SMALL_FOREST}
    command("forestshap", **given, OUTPUT=folder / "forest.gpkg", MODEL=folder / "forest.slmodel")
    seconds = in_desktop("support.card_checks", ["time_clicks"], folder)["time_clicks"]
    click = statistics.median(seconds)
    yield Figure("A click", f"{1000 * click:.0f} ms; the slowest {1000 * max(seconds):.0f} ms")
    if quick:
        return
    light = {"INPUT": layer, "FIELDS": AGEING.predictors, "OUTPUT": "TEMPORARY_OUTPUT"}
    with RELEASE.session() as session:
        old = min(session.run(name, **light).seconds for name in LIGHTEST * 3)
    measured = f"{click / old:.1%} of {old:.2f} s"
    yield Figure("Beside the release's quickest algorithm", measured, "under 10%", click < old / 10)
