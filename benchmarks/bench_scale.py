"""Whole commands with default settings and a report, on the synthetic demo county with 700 villages
and with 7,000, after a first run has compiled the loops. Start-up is part of each time. The goal is
the growth that the method needs: n log n for most (15-fold), and up to n squared for the local
regressions' exact fit (100-fold). The refusals are of a real layer of 2,000,001 points, with
memory capped at 2 GB and time at 20 s. Cancel is an interrupt sent to `qgis_process` mid-run.
"""

import resource
import shutil
import signal
import subprocess
import time

import geopandas
import numpy as np
import psutil
from harness import Figure, command, scratch

from support import QGIS_PROCESS, ROOT

TITLE = "Every algorithm, at the usual size and at ten times that"
DRIVERS = "dist_city;elevation;farmland;tourism;noise"
SURVEY = "aging_rate;population;outflow;income;idle_homes;built_up;transfer;farm_pc;nature;gas"
EXPLAIN = {"TARGET": "hollow_pop", "PREDICTORS": DRIVERS}
QUADRATIC = ("gwr", "mgwr")


def steps(folder):
    """Each algorithm's parameters. Later ones read what earlier ones wrote."""
    site = {name: folder / f"{name}.gpkg" for name in ("RIVERS", "ROADS", "CITIES")}
    site["DEM"] = folder / "dem.tif"
    cleaned = folder / "cleanoutliers.gpkg"
    return site, {
        "cleanoutliers": {"FIELDS": SURVEY},
        "entropyindex": {"FIELDS": "hollow_pop;hollow_hou;hollow_lan"},
        "deriveindicators": site,
        "screenpredictors": {"PREDICTORS": DRIVERS},
        "classifysettlements": {"INPUT": cleaned, "TARGET": "type", "PREDICTORS": SURVEY},
        "summarizeclasses": {"TARGET": "true_type", "GROUP": "township"},
        "lookde": {},
        "autocorrelation": {"TARGET": "hollow_pop"},
        "forestshap": EXPLAIN,
        "spatialvalidation": EXPLAIN,
        "spatialregression": EXPLAIN,
        "gwr": EXPLAIN,
        "mgwr": EXPLAIN,
        "gwxgboost": {**EXPLAIN, "MODEL": folder / "boosted.slmodel"},
        "applymodel": {"MODEL": folder / "boosted.slmodel"},
        "comparemodels": {"LAYERS": [folder / "spatialregression.gpkg", folder / "mgwr.gpkg"]},
        "groupanalysis": {"TARGET": "hollow_pop", "GROUP": "township", "FIELDS": "town_gdp"},
        "redcap": {"FIELDS": DRIVERS},
    }


def runs(villages):
    folder = scratch()
    county = folder / "county.gpkg"
    site, algorithms = steps(folder)
    yield "demodata", command("demodata", VILLAGES=villages, OUTPUT=county, **site)
    for name, parameters in algorithms.items():
        files = {"OUTPUT": folder / f"{name}.gpkg", "REPORT": folder / f"{name}.html"}
        yield name, command(name, **{"INPUT": county, **parameters, **files})


def refusals():
    folder = scratch()
    x, y = np.random.default_rng(0).uniform(0, 1e5, (2, 2_000_001))
    points = geopandas.points_from_xy(x + 5e5, y + 3e6, crs=4549)
    path = folder / "large.gpkg"
    geopandas.GeoDataFrame({"x": x}, geometry=points).to_file(path, SPATIAL_INDEX="NO")
    given = [f"{name}={path}" for name in ("INPUT", "LAYERS")]
    given += [f"{name}=x" for name in ("TARGET", "PREDICTORS", "FIELDS", "GROUP")]
    model = shutil.copy(ROOT / "tests" / "in_qgis" / "stored_models" / "gwr.slmodel", folder)
    times, refused = [], 0
    for name in steps(folder)[1]:
        start = time.perf_counter()
        finished = subprocess.run(
            [QGIS_PROCESS, "run", f"settlementlab:{name}", "--", *given]
            + ([f"MODEL={model}"] if name == "applymodel" else []),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2),
            capture_output=True,
            text=True,
            timeout=20,
        )
        times.append(time.perf_counter() - start)
        refused += "2,000,001 features" in finished.stderr
    measured = f"{refused} of {len(times)} refuse, the slowest in {max(times):.1f} s"
    return Figure("Past the limit", measured, "all", refused == len(times))


def interrupted(county, delay):
    """The time until the command has exited, and whether it had a worker and left none."""
    given = [f"{name}={value}" for name, value in {"INPUT": county, **EXPLAIN}.items()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([QGIS_PROCESS, "run", "settlementlab:forestshap", "--", *given], **quiet)
    time.sleep(delay)
    workers, start = process.children(recursive=True), time.perf_counter()
    process.send_signal(signal.SIGINT)
    process.wait()
    return time.perf_counter() - start, bool(workers) and not any(w.is_running() for w in workers)


def cancel():
    county = command("demodata", VILLAGES=7000, OUTPUT=scratch() / "county.gpkg").result["OUTPUT"]
    times, clean = zip(*(interrupted(county, delay) for delay in range(4, 12)), strict=True)
    measured = f"the slowest of {len(times)} in {max(times):.2f} s; {sum(clean)} left no process"
    return Figure("Cancel", measured, "within 1 s, none left", max(times) < 1 and all(clean))


def measure(quick):
    if not quick:
        dict(runs(60))
    usual = dict(runs(60 if quick else 700))
    for name, large in runs(120 if quick else 7000):
        small, most = usual[name], 100 if name in QUADRATIC else 15
        growth = large.seconds / small.seconds
        measured = (
            f"{small.seconds:.1f} s and {small.gigabytes:.2f} GB, then {large.seconds:.1f} s and "
            f"{large.gigabytes:.2f} GB: {growth:.1f}-fold"
        )
        yield Figure(f"`{name}`", measured, f"at most {most}-fold", growth <= most)
    yield refusals()
    yield cancel()
