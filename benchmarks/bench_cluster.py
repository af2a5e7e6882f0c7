"""`forestshap` from Python, with no report, on a synthetic county of 20,000 villages with ten
predictors. A real `dask scheduler` and one or two `dask worker` processes, of one thread each, run
on this computer. A small run has loaded their libraries first. The times are of the whole call,
with the steps that are not sent to the cluster. The other algorithms that use a cluster are run on
200 of those villages, to compare their results.
"""

from functools import partial

from harness import Figure, scratch, speed_up, timed_peer

import settlementlab
from support.dask_cluster import dask_cluster

TITLE = "A Dask cluster"
PREDICTORS = "dist_city elevation slope farmland tourism noise aging_rate outflow income built_up"
TARGETS = {"forestshap": "hollow_pop", "gwxgboost": "hollow_pop", "classifysettlements": "type"}


def results(algorithm, villages, scheduler=""):
    fields = {"target": TARGETS[algorithm], "predictors": PREDICTORS.split()}
    analyse = getattr(settlementlab, algorithm)
    return analyse(villages, **fields, report=False, scheduler=scheduler).layer


def measure(quick):
    county = settlementlab.demodata(villages=200 if quick else 20_000, messy=False).layer
    few, times, equal = county.sample(200, random_state=0), [], []
    for workers in (1, 2):
        with dask_cluster(scratch(), workers) as (address, _):
            equal += [results(name, few, address).equals(results(name, few)) for name in TARGETS]
            times.append(timed_peer(partial(results, "forestshap", county, address)))
    yield speed_up("Two workers against one", times[1], times[0], 1.6)
    local = results("forestshap", county)
    equal += [run.result.equals(local) for run in times]
    measured = f"equal in {sum(equal)} of {len(equal)} runs"
    yield Figure("Results, beside those with no cluster", measured, "all", all(equal))
