"""How long a user waits, with default settings, a GeoPackage as output and a report, beside release
0.1.0 (commit 6fa77bf, taken from git's history). The layer is the 1,108 westernmost communes of
Occitanie, none of which is in the Massif layer that the other benchmarks use. A "click" is
`processing.run` in a QGIS that is already open: the quickest of three, on both sides. Nothing is
kept from one run's results for the next. "First" is an algorithm's first click after set-up has
compiled the loops afresh. A "command" is `qgis_process` from start to exit.
"""

import subprocess
from pathlib import Path

import geopandas
from harness import Figure, scratch
from releases import CURRENT, RELEASE, Checkout

from support import data_path
from support.cases import AGEING, TYPOLOGY

TITLE = "Waiting for a click"
MODEL = {"TARGET": AGEING.target, "PREDICTORS": AGEING.predictors}
LIGHT = {
    "entropyindex": {"FIELDS": AGEING.predictors},
    "cleanoutliers": {"FIELDS": AGEING.predictors},
    "autocorrelation": {"TARGET": AGEING.target},
    "redcap": {"FIELDS": AGEING.predictors},
    "lookde": {},
}
MODELS = {
    "mgwr": MODEL,
    "forestshap": MODEL,
    "classifysettlements": {"TARGET": TYPOLOGY.target, "PREDICTORS": TYPOLOGY.predictors},
    "gwxgboost": MODEL,
}


def western_communes(count, path):
    communes = geopandas.read_file(data_path("occitanie_communes.gpkg"))
    west = communes.loc[communes.centroid.x.nsmallest(count).index.sort_values()]
    assert not west.intersects(AGEING.frame().union_all()).any()
    west.to_file(path)
    return path


def uncompiled(home):
    """This checkout with its usual libraries, but none of its loops compiled."""
    asking = [CURRENT.root / "scripts" / "env", "qgis", "printenv", "SETTLEMENT_LAB_HOME"]
    (home / "env").symlink_to(Path(subprocess.check_output(asking, text=True).strip(), "env"))
    return Checkout(CURRENT.root, home)


def measure(quick):
    layer = western_communes(150 if quick else 1108, scratch() / "communes.gpkg")
    cases = {"entropyindex": LIGHT["entropyindex"]} if quick else LIGHT | MODELS

    def seconds(run, name, repeats=1):
        def once(folder):
            files = {"OUTPUT": folder / "output.gpkg", "REPORT": folder / "report.html"}
            return run(name, INPUT=layer, **cases[name], **files).seconds

        return min(once(scratch()) for _ in range(repeats))

    ours = CURRENT if quick else uncompiled(scratch())
    with ours.session() as session:
        set_up = session.run("setup").seconds
        first = {name: seconds(session.run, name) for name in cases}
        later = {name: seconds(session.run, name, 3) for name in cases}
    yield Figure("Set-up's last step, compiling", f"{set_up:.0f} s")

    # The release compiles its loops in its first runs, which are not timed.
    if not (compiled := RELEASE.home / "compiled").exists() and not quick:
        for name in cases:
            seconds(RELEASE.command, name)
        compiled.touch()
    with RELEASE.session() as session:
        for name in cases:
            goal, old = 4 if name in LIGHT else 2, seconds(session.run, name, 3)
            ratio = old / later[name]
            measured = f"{ratio:.1f} times as fast ({later[name]:.2f} s against {old:.2f} s)"
            yield Figure(f"`{name}`, click", measured, f"at least {goal} times", ratio >= goal)
    for name in cases:
        ratio = first[name] / later[name]
        measured = f"{first[name]:.2f} s, {ratio:.1f} times a later one"
        yield Figure(f"`{name}`, first click", measured, "at most twice", ratio <= 2)
    for name in cases:
        repeats = 2 if name in LIGHT else 1
        new, old = (seconds(checkout.command, name, repeats) for checkout in (ours, RELEASE))
        measured = f"{new:.2f} s against {old:.2f} s"
        yield Figure(f"`{name}`, command", measured, "no slower", new <= old)
