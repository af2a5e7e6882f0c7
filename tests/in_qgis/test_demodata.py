import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsRasterLayer

from support.in_qgis import cells, numbers, open_layer, run


def test_the_villages_tile_one_county_and_half_have_a_type(demo):
    shapes = [feature.geometry() for feature in open_layer(demo["OUTPUT"]).getFeatures()]
    county = QgsGeometry.unaryUnion(shapes)
    assert len(shapes) == 700 and all(shape.isGeosValid() for shape in shapes)
    assert county.area() == pytest.approx(sum(shape.area() for shape in shapes))
    assert county.constGet().partCount() == 1
    types = cells(demo["OUTPUT"], "type")
    assert types.count(None) == 350 and len(set(types)) == 5


def test_hollowing_follows_its_stated_drivers(demo):
    names = ("hollow_pop", "dist_city", "elevation", "farmland", "tourism", "noise")
    y, distance, height, farmland, tourism, noise = (numbers(demo["OUTPUT"], n) for n in names)
    centres = [f.geometry().centroid().asPoint() for f in open_layer(demo["OUTPUT"]).getFeatures()]
    east = (np.array([centre.x() for centre in centres]) - 500_000) / 30_000
    terms = [1 - np.exp(-distance / 12), height > 500, (farmland - 45) * east, tourism, noise]
    fitted = np.linalg.lstsq(np.column_stack([*terms, np.ones(700)]), y, rcond=None)[0]
    assert fitted[:5] == pytest.approx([22, 7, -0.35, -0.9, 0], rel=0.1, abs=0.2)


def test_the_dem_lies_under_the_villages(demo):
    dem = QgsRasterLayer(demo["DEM"])
    for feature in list(open_layer(demo["OUTPUT"]).getFeatures())[::50]:
        height, found = dem.dataProvider().sample(feature.geometry().centroid().asPoint(), 1)
        assert found and height == pytest.approx(feature["elevation"], rel=0.05)


def test_the_seed_decides_the_county(demo):
    assert cells(run("demodata")["OUTPUT"], "income") == cells(demo["OUTPUT"], "income")
    assert cells(run("demodata", SEED=1)["OUTPUT"], "income") != cells(demo["OUTPUT"], "income")
