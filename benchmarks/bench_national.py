"""The six main algorithms as whole commands, with default settings and a report, on synthetic demo
counties of 20,000 and 200,000 village polygons, with ten predictors. Half of the villages have a
type to learn from. Plain `make bench` leaves this out, since it takes about half an hour.
"""

from harness import Figure, command, scratch

TITLE = "A national layer"
PREDICTORS = "dist_city;elevation;slope;farmland;tourism;noise;aging_rate;outflow;income;built_up"
EXPLAIN = {"TARGET": "hollow_pop", "PREDICTORS": PREDICTORS}
RUNS = {
    "cleanoutliers": {"FIELDS": PREDICTORS},
    "lookde": {},
    "redcap": {"FIELDS": PREDICTORS},
    "classifysettlements": {"TARGET": "type", "PREDICTORS": PREDICTORS},
    "gwxgboost": EXPLAIN,
    "mgwr": EXPLAIN,
}


def county(villages):
    path = scratch() / "county.gpkg"
    command("demodata", VILLAGES=villages, MESSY=False, SEED=7, OUTPUT=path)
    return path


def measure(quick):
    layers = [county(villages) for villages in ((100, 200) if quick else (20_000, 200_000))]
    for name, given in RUNS.items():
        folder = scratch()
        files = {"OUTPUT": folder / "output.gpkg", "REPORT": folder / "report.html"}
        small, large = (command(name, INPUT=layer, **given, **files) for layer in layers)
        growth = large.seconds / small.seconds
        yield Figure(
            f"`{name}`",
            f"{small.seconds:.0f} s, then {large.seconds:.0f} s and {large.gigabytes:.1f} GB: "
            f"{growth:.1f}-fold",
            "at most 15-fold, and under 6 GB",
            growth <= 15 and large.gigabytes < 6,
        )
