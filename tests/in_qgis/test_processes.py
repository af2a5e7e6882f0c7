"""Runs beside each other, and the real qgis_process."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import QThread

from settlement_lab.plugin.desktop.runtime.workers import SCRATCH_PREFIX
from support import QGIS_PROCESS
from support.in_qgis import Log, legend, numbers, run, workers
from support.waiting import wait_for


def test_qgis_process_takes_and_gives_json(demo, tmp_path):
    inputs = {"INPUT": demo["OUTPUT"], "BANDWIDTH": 2500, "OUTPUT": str(tmp_path / "out.gpkg")}
    finished = subprocess.run(
        [QGIS_PROCESS, "run", "settlementlab:lookde", "-"],
        input=json.dumps({"inputs": inputs}),
        capture_output=True,
        text=True,
        check=True,
    )
    results = json.loads(finished.stdout)["results"]
    assert results["BANDWIDTH"] == 2500
    assert results["MEAN_DENSITY"] == pytest.approx(numbers(results["OUTPUT"], "loo_kde").mean())
    assert len(legend(results["OUTPUT"])) > 4


def test_qgis_process_refuses_with_a_status_and_no_traceback(demo):
    arguments = [
        "run",
        "settlementlab:entropyindex",
        "--",
        f"INPUT={demo['OUTPUT']}",
        "FIELDS=name",
    ]
    finished = subprocess.run([QGIS_PROCESS, *arguments], capture_output=True, text=True)
    assert finished.returncode == 1
    assert "holds text" in finished.stderr
    assert "Traceback" not in finished.stderr + finished.stdout


@pytest.fixture
def running(demo, tmp_path):
    """A qgis_process in the middle of a run, and its worker."""
    given = [f"INPUT={demo['OUTPUT']}", "TARGET=hollow_pop", "PREDICTORS=slope;noise"]
    parent = psutil.Popen(
        [QGIS_PROCESS, "run", "settlementlab:gwxgboost", "--json", "--", *given],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.DEVNULL,
    )

    def worker():
        with suppress(psutil.Error):
            return next(iter(workers(parent)), None)

    wait_for(lambda: list(tmp_path.glob(f"{SCRATCH_PREFIX}*/job.zip")))
    return parent, wait_for(worker)


def test_an_interrupt_stops_qgis_process_though_no_progress_is_made(running, tmp_path):
    parent, child = running
    child.suspend()
    parent.send_signal(signal.SIGINT)
    assert parent.wait(timeout=120) == 1
    assert not child.is_running()
    assert list(tmp_path.glob(f"{SCRATCH_PREFIX}*")) == []


def test_the_worker_ends_with_a_killed_qgis_process(running, tmp_path):
    parent, child = running
    parent.kill()
    parent.wait()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(has_ended)
    assert list(tmp_path.glob(f"{SCRATCH_PREFIX}*")) == []


def test_a_layer_made_in_the_background_keeps_its_crs_and_logs_no_alias_warnings():
    """The thread ends, as those of QGIS's pool do after half a minute."""
    QgsCoordinateReferenceSystem.invalidateCache()
    context, log, results = QgsProcessingContext(), Log(), {}
    parameters = {"VILLAGES": 30, "OUTPUT": "TEMPORARY_OUTPUT"}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("settlementlab:demodata")
    context.setFeedback(log)
    algorithm.prepare(parameters, context, log)
    thread = QThread()
    thread.run = lambda: results.update(algorithm.runPrepared(parameters, context, log))
    thread.start()
    wait_for(thread.isFinished)
    algorithm.postProcess(context, log)
    layer = QgsProcessingUtils.mapLayerFromString(results["OUTPUT"], context)
    assert layer.crs().toWkt().startswith("PROJCS")
    assert layer.fields().field("dist_city").alias() == "Distance to town (km)"
    assert "not compatible" not in log.text


def test_two_algorithms_at_once_as_background_tasks(demo):
    runs = {
        "lookde": ({}, "loo_kde"),
        "entropyindex": ({"FIELDS": ["hollow_pop", "hollow_hou"]}, "index"),
    }
    held, results = [], {}
    for name, (options, _) in runs.items():
        context, log = QgsProcessingContext(), Log()
        parameters = {"INPUT": demo["OUTPUT"], "OUTPUT": "TEMPORARY_OUTPUT", **options}
        algorithm = QgsApplication.processingRegistry().algorithmById(f"settlementlab:{name}")
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, log)
        task.executed.connect(lambda _, values, name=name: results.update({name: values}))
        held.append((context, log, task))
        QgsApplication.taskManager().addTask(task)
    wait_for(lambda: len(results) == 2)
    for (name, (options, field)), (context, *_) in zip(runs.items(), held, strict=True):
        layer = QgsProcessingUtils.mapLayerFromString(results[name]["OUTPUT"], context)
        alone = run(name, INPUT=demo["OUTPUT"], **options)["OUTPUT"]
        assert numbers(layer, field).tolist() == numbers(alone, field).tolist()
        assert legend(layer) == legend(alone)


def test_batch_mode_goes_on_after_a_refused_row(demo, tmp_path, monkeypatch):
    from processing.gui import BatchAlgorithmDialog, Postprocessing

    monkeypatch.setattr(Postprocessing, "iface", None)
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(
        "settlementlab:entropyindex"
    )
    dialog = BatchAlgorithmDialog.BatchAlgorithmDialog(algorithm)
    rows = [
        {
            "INPUT": demo["OUTPUT"],
            "FIELDS": [name],
            "RAW": True,
            "OUTPUT": f"{tmp_path}/{name}.gpkg",
        }
        for name in ("slope", "name", "noise")
    ]
    dialog.execute(rows)
    wait_for(lambda: not dialog.cancelButton().isEnabled())
    assert not (tmp_path / "name.gpkg").exists()
    for name in ("slope", "noise"):
        output = tmp_path / f"{name}.gpkg"
        assert numbers(output, "index") == pytest.approx(numbers(output, name))
        assert len(legend(output)) == 6
    dialog.deleteLater()
