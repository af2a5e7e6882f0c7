"""Synthetic Voronoi polygons with 13 fields, each a smooth wave plus noise, are cut into 6 zones by
full-order Ward. Our time includes finding the neighbours and refining the borders; pygeoda's is its
`redcap` call alone. The autocorrelation tests run on the logarithm of the Houses' prices."""

import geopandas
import numpy as np
import pygeoda
import shapely
from harness import CORES, Figure, command, scratch, speed_up, timed, timed_peer

from settlementlab.stats import moran, neighbours
from settlementlab.stats.scaling import standardize
from settlementlab.tools.redcap.redcap import Plan, find_zones
from settlementlab.tools.redcap.units import Units
from support.cases import HOUSES

TITLE = "Zoning and autocorrelation"
FIELDS = [f"field_{number}" for number in range(13)]
ZONES = 6
SIDE = 150_000


def villages(count):
    rng = np.random.default_rng(0)
    xy = rng.random((count, 2)) * SIDE
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(xy), ordered=True))
    cells = shapely.intersection(cells, shapely.box(0, 0, SIDE, SIDE))
    waves = np.sin(xy @ rng.normal(0, 4 / SIDE, (2, len(FIELDS))))
    values = waves + rng.normal(0, 0.5, waves.shape)
    frame = geopandas.GeoDataFrame(values, columns=FIELDS, geometry=cells, crs="EPSG:4549")
    return frame.set_geometry(frame.translate(425_000, 3_000_000))


def zone(frame):
    return find_zones(units_of(frame), Plan(ZONES))


def units_of(frame):
    graph = neighbours.contiguity(frame.geometry.to_numpy())
    return Units.of(standardize(frame[FIELDS].to_numpy()), graph)


def whole_command(frame):
    folder = scratch()
    frame.to_file(folder / "villages.gpkg")
    outputs = {"OUTPUT": "zoned.gpkg", "ZONE_POLYGONS": "zones.gpkg", "REPORT": "report.html"}
    files = {name: folder / file for name, file in outputs.items()}
    return command("redcap", INPUT=folder / "villages.gpkg", FIELDS=FIELDS, ZONES=ZONES, **files)


def against_pygeoda(frame):
    size = f"{len(frame):,} polygons"
    ours = timed(lambda: zone(frame))
    weights = pygeoda.queen_weights(pygeoda.open(frame[["geometry"]]))
    columns = frame[FIELDS].to_numpy().T.tolist()
    peer = timed_peer(
        lambda: pygeoda.redcap(ZONES, weights, columns, "fullorder-wardlinkage", cpu_threads=CORES)
    )
    yield speed_up(f"REDCAP on {size}, beside pygeoda", ours, peer, 10)
    plain, refined = 1 - ours.result.curve[ZONES - 1], ours.result.ratio
    labels = np.unique(peer.result["Clusters"], return_inverse=True)[1]
    theirs = units_of(frame).ratio(labels)
    yield Figure(
        "Between / total sum of squares",
        f"{plain:.6f}, and {refined:.6f} refined (pygeoda {theirs:.6f})",
        "equal, and higher refined",
        abs(plain - theirs) < 1e-6 and refined > theirs,
    )
    run = whole_command(frame)
    yield Figure(f"Whole command on {size}", f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB")


def local_tests(step):
    xy, _, price = HOUSES.arrays()
    xy, values = xy[::step], np.log(price[::step])
    run = timed(lambda: moran.local_moran(values, neighbours.k_nearest(xy, 8)))
    what = f"Local Moran on {len(xy):,} points, {run.result.permutations:,} permutations"
    return Figure(what, f"{run.seconds:.1f} s")


def measure(quick):
    warm_up = villages(100)
    zone(warm_up)
    whole_command(warm_up)
    yield from against_pygeoda(villages(600 if quick else 14_000))

    count = 2000 if quick else 100_000
    run = whole_command(villages(count))
    measured = f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB"
    yield Figure(f"Whole command on {count:,} polygons", measured, "under 2 GB", run.gigabytes < 2)
    yield local_tests(20 if quick else 1)
