"""Times `traveltime` and QGIS's network analysis in one running QGIS, for bench_travel.py."""

import json
import sys
import time
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[1] / folder) for folder in ("scripts", "tests")]

from session import qgis_session  # noqa: E402

SPEED = 30


def ours(files):
    from qgis import processing

    given = {**files, "SPEED": SPEED, "OFF_ROAD_SPEED": 1e9, "OUTPUT": "TEMPORARY_OUTPUT"}
    output = processing.run("settlementlab:traveltime", given)["OUTPUT"]
    return [village["minutes"] for village in output.getFeatures()]


def theirs(files):
    from qgis.core import QgsVectorLayer

    from support.qgis_network import minutes_between

    layers = (QgsVectorLayer(files[name]) for name in ("ROADS", "DESTINATIONS", "INPUT"))
    return minutes_between(*layers, SPEED).min(axis=0)


def timed(work, files):
    start = time.perf_counter()
    return np.array(work(files)), time.perf_counter() - start


with qgis_session():
    files = json.loads(sys.argv[1])
    (_, first), (found, later), (expected, peer) = (timed(w, files) for w in (ours, ours, theirs))
    # A village beside its destination does not use the roads.
    agree = np.isclose(found, expected, rtol=1e-3, atol=0.01)[found > 1e-4].mean()
    print(json.dumps({"first": first, "later": later, "peer": peer, "agree": agree}))
