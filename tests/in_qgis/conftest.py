import gc

import pytest
from qgis.core import QgsMapLayer, QgsProcessingContext
from qgis.PyQt import sip

from settlement_lab import classFactory
from support.in_qgis import run


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    close_layers()
    loaded.unload()


def close_layers():
    """A layer that outlives QGIS crashes the process as it exits.

    PyQGIS never frees the traceback of a failed algorithm, and its frames hold the run's layers.
    """
    for kind in (QgsProcessingContext, QgsMapLayer):
        for held in [found for found in gc.get_objects() if isinstance(found, kind)]:
            if not sip.isdeleted(held) and sip.ispyowned(held):
                sip.delete(held)


@pytest.fixture(scope="session")
def demo(plugin, tmp_path_factory):
    """The files of the synthetic demo county, by output name. Tests must not change them."""
    folder = tmp_path_factory.mktemp("demo")
    layers = ("OUTPUT", "RIVERS", "ROADS", "CITIES", "HAZARDS")
    files = {name: str(folder / f"{name.lower()}.gpkg") for name in layers}
    return run("demodata", **files, DEM=str(folder / "dem.tif"))


@pytest.fixture(scope="session")
def small_demo(plugin, tmp_path_factory):
    """As `demo`, with 120 villages and in files named as the tutorials name them."""
    folder = tmp_path_factory.mktemp("small")
    layers = ("RIVERS", "ROADS", "ROAD_NETWORK", "FACILITIES")
    files = {name: folder / f"{name.lower()}.gpkg" for name in layers}
    files |= {"OUTPUT": folder / "villages.gpkg", "DEM": folder / "dem.tif"}
    return run("demodata", VILLAGES=120, MESSY=False, **files)
