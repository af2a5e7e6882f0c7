"""`forestshap` from Python, with no report, on a synthetic county of 20,000 villages with ten
predictors. A real `dask scheduler` and one or two `dask worker` processes, of one thread each, run
on this computer. A small run has loaded their libraries first. The times are of the whole call,
with the steps that are not sent to the cluster.
"""

from harness import Figure, scratch, speed_up, timed_peer

import settlementlab
from support.dask_cluster import dask_cluster

TITLE = "A Dask cluster"
PREDICTORS = "dist_city elevation slope farmland tourism noise aging_rate outflow income built_up"


def measure(quick):
    county = settlementlab.demodata(villages=200 if quick else 20_000, messy=False).layer

    def forest(villages, **options):
        fields = {"target": "hollow_pop", "predictors": PREDICTORS.split()}
        return settlementlab.forestshap(villages, **fields, report=False, **options).layer

    def on_cluster(workers):
        with dask_cluster(scratch(), workers) as (address, _):
            forest(county.head(200), scheduler=address)
            return timed_peer(lambda: forest(county, scheduler=address))

    one, two = on_cluster(1), on_cluster(2)
    yield speed_up("Two workers against one", two, one, 1.6)
    same = all(run.result.equals(local) for local in [forest(county)] for run in (one, two))
    yield Figure("Results, beside a run with no cluster", "equal" if same else "unequal", "", same)
