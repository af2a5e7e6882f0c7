import numpy as np
import pytest
import shapely

import settlementlab
from settlementlab.protocol.messages import Attachment


@pytest.fixture(scope="module")
def demo():
    return settlementlab.demodata(raster=True)


def test_the_villages_tile_one_county_and_half_have_a_type(demo):
    county, types = demo.layer.union_all(), demo.layer["type"]
    assert len(demo.layer) == 700 and demo.layer.is_valid.all() and demo.layer["code"].is_unique
    assert county.area == pytest.approx(demo.layer.area.sum())
    assert shapely.get_num_geometries(county) == 1
    assert types.isna().sum() == 350 and types.nunique() == 4


def test_hollowing_follows_its_stated_drivers(demo):
    layer = demo.layer
    east = (layer.centroid.x - 500_000) / 30_000
    terms = [
        1 - np.exp(-layer["dist_city"] / 12),
        layer["elevation"] > 500,
        (layer["farmland"] - 45) * east,
        layer["tourism"],
        layer["noise"],
        np.ones(700),
    ]
    fitted = np.linalg.lstsq(np.column_stack(terms), layer["hollow_pop"], rcond=None)[0]
    assert fitted[:5] == pytest.approx([22, 7, -0.35, -0.9, 0], rel=0.1, abs=0.2)


def test_the_dem_lies_under_the_villages(demo):
    dem, centres = demo.rasters["DEM"], demo.layer.centroid[::50]
    rows, columns = (
        (dem["north"] - centres.y) // dem["cell"],
        (centres.x - dem["west"]) // dem["cell"],
    )
    heights = dem["bands"][0][rows.astype(int), columns.astype(int)]
    np.testing.assert_allclose(heights, demo.layer["elevation"][::50], rtol=0.05)


def test_the_seed_decides_the_county(demo):
    assert settlementlab.demodata().layer["income"].equals(demo.layer["income"])
    assert not settlementlab.demodata(seed=1).layer["income"].equals(demo.layer["income"])


def imported(demo, name, **settings):
    file = Attachment("survey.xlsx", demo.files[name])
    boundaries = demo.tables["BOUNDARIES"]
    return settlementlab.importsurvey(boundaries, survey=file, report=False, **settings)


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_the_offices_files_lead_back_to_the_county(language):
    demo = settlementlab.demodata(villages=120, language=language)
    result, titles = imported(demo, "SURVEY"), demo.layer.attrs["titles"]
    assert result.layer["match"].value_counts().to_dict() == {
        "Matched by code": 112,
        "Matched by name": 4,
        "Entered twice": 2,
        "Not in the survey": 2,
    }
    found = result.layer[titles["hollow_pop"]].dropna()
    assert len(found) == 118 and found.equals(demo.layer["hollow_pop"][found.index])
    assert len(result.values["SURVEY_FIELDS"].split(";")) == 31

    roads, places = demo.tables["ROAD_NETWORK"], demo.tables["FACILITIES"]
    times = settlementlab.traveltime(
        demo.layer, roads=roads, class_field="grade", destinations=places, kind_field="kind"
    )
    assert times.values["UNREACHABLE"] == 0 and len(times.values["TIME_FIELDS"].split(";")) == 3
    assert not any("no known speed" in line for line in times.log)


def test_household_counts_serve_as_the_exposure_of_hot_spots():
    demo = settlementlab.demodata(villages=200)
    layer = imported(demo, "HOUSEHOLDS", rows="households").layer
    assert (layer["Home empty_share"] * 100 - demo.layer["hollow_hou"]).mean() == pytest.approx(
        0, abs=2
    )
    spots = settlementlab.autocorrelation(layer, target="Home empty_share", exposure="records")
    assert spots.values["MORAN_P"] < 0.01
    assert spots.layer["gi_z"].corr(demo.layer["hollow_hou"]) > 0.6
