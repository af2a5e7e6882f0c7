"""Fits on a real Dask cluster."""

import os
import socket
from functools import partial

import pandas as pd
import pytest
from distributed import Client, get_task_stream

import settlementlab
from settlementlab.stats import cluster
from settlementlab.stats.parallel import fan_out
from settlementlab.stats.progress import Progress
from support.dask_cluster import Counted, arrivals, dask_cluster, slow_square

FOREST = {"target": "hollow_pop", "predictors": ["elevation", "slope"], "trees": 20}


@pytest.fixture(scope="module")
def county():
    return settlementlab.demodata(villages=80, messy=False).layer


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), workers=2) as found:
        yield found


def test_results_equal_the_local_ones(county, running):
    analyse = partial(settlementlab.forestshap, county, **FOREST, report=False)
    local = analyse()
    with Client(running[0], set_as_default=False) as client, get_task_stream(client) as stream:
        remote = analyse(scheduler=running[0])
    assert len({task["worker"] for task in stream.data}) == 2
    pd.testing.assert_frame_equal(remote.layer, local.layer, check_exact=True)
    assert remote.values == local.values


def test_data_is_sent_once_and_only_when_asked(running):
    work = partial(slow_square, Counted())
    with Client(running[0], set_as_default=False) as client:
        assert {pid for _, pid in fan_out(work, range(2))} == {os.getpid()}
        with cluster.using_cluster(running[0]):
            assert fan_out(lambda _: os.getpid(), range(2)) == [os.getpid()] * 2
            assert client.run_on_scheduler(arrivals) == 0
            assert fan_out(work, [3])[0][1] != os.getpid()
            after_one = client.run_on_scheduler(arrivals)
            fan_out(work, range(12))
            assert client.run_on_scheduler(arrivals) == after_one > 0


def test_a_killed_worker_costs_no_result(running):
    """It uses up the cluster, so it comes after the other tests that need one."""
    address, workers = running
    with cluster.using_cluster(address):
        work = partial(slow_square, Counted())
        progress = Progress(lambda _, done: done > 0.3 and workers[0].kill())
        assert [square for square, _ in fan_out(work, range(20), progress)] == [
            number**2 for number in range(20)
        ]
        assert workers[0].wait(10) != 0

        workers[1].kill()
        with Client(address, set_as_default=False) as client:
            while client.nthreads():
                pass
        with cluster.using_cluster(address), pytest.raises(settlementlab.Refusal, match="one wor"):
            fan_out(work, range(2))


def test_an_unreachable_scheduler_is_named(county, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(settlementlab.Refusal, match=f"{address} could not be reached"):
            settlementlab.forestshap(county, **FOREST, scheduler=address)
