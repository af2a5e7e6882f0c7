"""Cancel, a killed worker, limits and missing libraries."""

import tempfile
import threading
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException

from settlement_lab.plugin.desktop.runtime.launch import SCRATCH_PREFIX
from support.in_qgis import Log, run, workers
from support.matrix import Villages, county, each, has


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A temporary folder that only this test uses."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


class Interrupter(Log):
    """Acts once, at the first stage or progress from `moment` on."""

    def __init__(self, moment, act):
        super().__init__()
        self.moment, self.act, self.acted = moment, act, False
        self.progressChanged.connect(self.reach)

    def setProgressText(self, text):
        self.reach(text)

    def reach(self, moment):
        due = moment == self.moment or (
            type(moment) is type(self.moment) is float and moment > self.moment
        )
        if due and not self.acted:
            self.acted = True
            self.act(self)


def interrupt(subject, tmp_path, feedback):
    """The message of the failed run, after which an earlier output must be as it was."""
    files = {"OUTPUT": tmp_path / "earlier.gpkg", "REPORT": tmp_path / "earlier.html"}
    for path in files.values():
        path.write_text("earlier")
    parameters = subject.parameters(subject.layer(county()), **files)
    with pytest.raises(QgsProcessingException) as caught:
        run(subject.name, feedback, **parameters)
    assert [path.read_text() for path in files.values()] == ["earlier", "earlier"]
    assert workers() == []
    assert list(Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*")) == []
    return str(caught.value)


@each()
@pytest.mark.parametrize(
    "moment", ["Reading the layers", 5.0, "Drawing the report", "Writing the results"]
)
def test_cancel_at_each_stage(subject, moment, tmp_path, scratch):
    assert "Cancelled" in interrupt(subject, tmp_path, Interrupter(moment, Log.cancel))


@each()
def test_cancel_does_not_wait_for_a_worker_that_is_stuck(subject, tmp_path, scratch):
    def freeze_then_cancel(feedback):
        for worker in workers():
            worker.suspend()
        threading.Timer(0.1, feedback.cancel).start()

    feedback = Interrupter("Drawing the report", freeze_then_cancel)
    assert "Cancelled" in interrupt(subject, tmp_path, feedback)


@each()
def test_a_killed_worker(subject, tmp_path, scratch):
    feedback = Interrupter("Drawing the report", lambda _: [worker.kill() for worker in workers()])
    assert "stopped" in interrupt(subject, tmp_path, feedback)


@each(always=True)
def test_missing_libraries_say_how_to_install_them(subject, tmp_path, monkeypatch):
    parameters = subject.parameters(subject.layer(county()))
    monkeypatch.setenv("SETTLEMENT_LAB_HOME", str(tmp_path))
    with pytest.raises(QgsProcessingException, match="Install libraries"):
        run(subject.name, **parameters)


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """It claims a billion features and holds 64, so only a check before reading can refuse it."""
    path = tmp_path_factory.mktemp("limit") / "endless.vrt"
    source = run("native:savefeatures", INPUT=county().layer(), OUTPUT=path.with_suffix(".gpkg"))
    path.write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="endless">'
        f"<SrcDataSource>{source['FILE_PATH']}</SrcDataSource>"
        "<FeatureCount>1000000000</FeatureCount></OGRVRTLayer></OGRVRTDataSource>"
    )
    return path


@each(always=True)
def test_too_many_features_are_refused_unread(subject, endless):
    message = subject.refusal(endless)
    assert "1,000,000,000 features" in message
    assert f"limit is {subject.declaration.settings.limit.rows:,}" in message


@each(lambda subject: has("PREDICTORS")(subject) or "FIELDS" in subject.chosen, always=True)
def test_too_many_fields_are_refused(subject):
    limit = subject.declaration.settings.limit.fields
    many = {f"x{number}": county().columns["a"] for number in range(limit + 1)}
    villages = Villages({**county().columns, **many}, county().xy)
    chosen = {name: list(many) for name in ("PREDICTORS", "FIELDS") if name in subject.chosen}
    assert f"the limit is {limit}" in subject.refusal(subject.layer(villages), **chosen)
