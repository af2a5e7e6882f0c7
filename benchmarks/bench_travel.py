"""The time from each village to the nearest of 50 destinations, on synthetic roads: a bent grid
with a junction every kilometre and a vertex every 100 m. Both sides run in one open QGIS and read
the same files. QGIS's network analysis is used in its fastest way, through its Python classes: it
builds one graph, and searches it from each destination. (Its toolbox algorithm would build the
graph 50 times.) Ours is a whole `processing.run`, and also counts the destinations within 30
minutes. The stretch off the road is set aside.
"""

import json
import subprocess
from pathlib import Path

import geopandas
import numpy as np
import shapely
from harness import Figure, Timed, command, scratch, speed_up

from support import ROOT

TITLE = "Travel time by road"
ORIGIN = np.array([400_000, 3_000_000])


def region(villages, side, vertices=11):
    """The three files. The grid has `side` junctions each way, and each road joins two of them."""
    rng, folder = np.random.default_rng(0), scratch()
    grid = np.stack(np.meshgrid(range(side), range(side)), axis=-1)
    junctions = 1000 * (grid + rng.uniform(-0.2, 0.2, grid.shape))
    pairs = [(junctions[:-1], junctions[1:]), (junctions[:, :-1], junctions[:, 1:])]
    ends = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 2) for pair in pairs])
    xy = np.linspace(ends[:, 0], ends[:, 1], vertices, axis=1)
    xy[:, 1:-1] += rng.uniform(-15, 15, xy[:, 1:-1].shape)
    shapes = {"ROADS": shapely.linestrings(xy + ORIGIN)}
    for name, count in (("INPUT", villages), ("DESTINATIONS", 50)):
        shapes[name] = shapely.points(rng.uniform(0, 1000 * (side - 1), (count, 2)) + ORIGIN)
    for name, geometry in shapes.items():
        geopandas.GeoDataFrame(geometry=geometry, crs=4549).to_file(folder / f"{name}.gpkg")
    return {name: str(folder / f"{name}.gpkg") for name in shapes}, len(ends) * (vertices - 1)


def measure(quick):
    villages = 200 if quick else 5_000
    files, segments = region(villages, 10 if quick else 72)
    script = Path(__file__).with_name("qgis_network.py")
    output = subprocess.check_output(
        [ROOT / "scripts/env", "qgis", "python", script, json.dumps(files)]
    )
    found = json.loads(output.splitlines()[-1])
    case, peer = f"{villages:,} villages on {segments:,} segments", Timed(None, found["peer"])
    yield speed_up(f"{case}, against QGIS", Timed(None, found["later"]), peer, 20)
    yield Figure("The same, as the first run after starting QGIS", f"{found['first']:.1f} s")
    yield Figure("Trips by road whose times agree within 0.1%", f"{found['agree']:.1%}")

    villages = 500 if quick else 100_000
    # Many short features take far more memory in QGIS than a few long ones.
    for side, vertices in [(10, 11)] if quick else [(225, 11), (708, 2)]:
        files, segments = region(villages, side, vertices)
        run = command("traveltime", **files, OUTPUT=scratch() / "times.gpkg")
        roads = segments // (vertices - 1)
        yield Figure(
            f"{villages:,} villages on {segments:,} segments in {roads:,} roads, whole command",
            f"{run.gigabytes:.1f} GB, {run.seconds:.0f} s",
            "under 3 GB",
            run.gigabytes < 3,
        )
