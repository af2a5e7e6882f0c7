import gc

import pytest

from settlement_lab import classFactory
from support.in_qgis import run
from support.matrix import baseline


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    # A layer that outlives QGIS crashes the process as it exits.
    baseline.cache_clear()
    gc.collect()
    loaded.unload()


@pytest.fixture(scope="session")
def demo(plugin, tmp_path_factory):
    """The files of the synthetic demo county, by output name. Tests must not change them."""
    folder = tmp_path_factory.mktemp("demo")
    layers = ("OUTPUT", "RIVERS", "ROADS", "CITIES", "HAZARDS")
    files = {name: str(folder / f"{name.lower()}.gpkg") for name in layers}
    return run("demodata", **files, DEM=str(folder / "dem.tif"))
