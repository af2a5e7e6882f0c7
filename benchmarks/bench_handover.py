"""The whole `handover` command, on a synthetic county that has been through the index, hot spots
and zoning, each with its report. A township has about 40 villages at both sizes, so the larger
pack has ten times the lists and atlas pages.
"""

from harness import Figure, command, scratch

TITLE = "Hand-over pack"
_TOWNSHIP_SIZE = 40


def pack(villages):
    import numpy as np
    from sklearn.cluster import KMeans

    import settlementlab

    folder = scratch()
    county = settlementlab.demodata(villages=villages, messy=False).layer
    xy = county.centroid.get_coordinates()
    townships = KMeans(villages // _TOWNSHIP_SIZE, n_init=1, random_state=0).fit_predict(xy)
    county["township"] = np.char.add("Township ", townships.astype(str))
    county.to_file(layer := folder / "county.gpkg")
    steps = {
        "entropyindex": {"FIELDS": ["hollow_pop", "hollow_hou", "hollow_lan"]},
        "autocorrelation": {"TARGET": "index", "GROUP": "township"},
        "redcap": {"FIELDS": ["index"], "TARGET": "index", "ZONES": 5, "GROUP": "township"},
    }
    for name, settings in steps.items():
        output = folder / f"{name}.gpkg"
        command(name, INPUT=layer, OUTPUT=output, REPORT=folder / f"{name}.html", **settings)
        layer = output
    return command("handover", INPUT=layer, FOLDER=folder / "pack")


def measure(quick):
    sizes = (120, 240) if quick else (700, 7000)
    small, large = map(pack, sizes)
    for size, run in zip(sizes, (small, large), strict=True):
        yield Figure(f"{size:,} villages", f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB")
    growth = large.seconds / small.seconds
    yield Figure(
        "Time for ten times the villages", f"{growth:.1f} times", "at most 12", growth <= 12
    )
