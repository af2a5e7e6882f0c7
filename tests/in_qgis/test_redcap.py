import numpy as np
import pytest
from qgis.core import QgsGeometry

from support import data_path
from support.in_qgis import (
    Log,
    cells,
    legend,
    make_layer,
    numbers,
    open_layer,
    refusal,
    report_text,
    run,
)

GUERRY_FIELDS = ["Crm_prs", "Crm_prp", "Litercy", "Donatns", "Infants", "Suicids"]


def explained_villages(**more):
    """Points whose main driver splits west from east, while a faint one splits north from south."""
    xy = np.mgrid[:12, :10].reshape(2, -1).T * 1000.0
    main, faint = np.where(xy[:, 0] < 8000, -1.0, 2.0), np.where(xy[:, 1] < 5000, -0.01, 0.01)
    columns = {
        "shap_roads": main,
        "shap_noise": faint,
        "shap_din": faint,
        "shap_location": 100 * faint**2 * xy[:, 1],
        "shap_base": np.full(120, 10.0),
        "predicted": 10 + main,
        "residual": np.full(120, 0.5),
        "roads": xy[:, 0],
    }
    return make_layer(columns | more, xy=xy), xy


def test_guerry_gives_the_published_ratio_and_labelled_zone_polygons(tmp_path):
    zones, report = tmp_path / "zones.gpkg", tmp_path / "report.html"
    options = {"ZONES": 5, "REFINE": False, "ZONE_POLYGONS": zones, "REPORT": report}
    source = data_path("guerry.gpkg")
    result = run("redcap", INPUT=source, FIELDS=GUERRY_FIELDS, TARGET="Wealth", **options)
    assert (result["ZONE_COUNT"], round(result["RATIO"], 6)) == (5, 0.422686)

    zone, wealth = numbers(result["OUTPUT"], "zone"), numbers(source, "Wealth")
    shapes = np.array([f.geometry() for f in open_layer(source).getFeatures()], dtype=object)
    polygons = open_layer(zones)
    for feature in polygons.getFeatures():
        members = zone == feature["zone"]
        union = QgsGeometry.unaryUnion(list(shapes[members]))
        assert union.symDifference(feature.geometry()).area() < 1e-5 * union.area()
        assert feature["outcome"] == pytest.approx(wealth[members].mean())
        assert f"It holds {members.sum()} of 85 villages" in feature["profile"]
    assert numbers(zones, "area_share").sum() == pytest.approx(1)
    assert polygons.labelsEnabled()
    assert sum(label.startswith("Zone 1") for label in legend(zones)) == 1
    assert "Full-order average 5 0.385 Full-order complete 5 0.394" in report_text(report)


def test_with_no_fields_the_shap_fields_are_used_unscaled():
    layer, xy = explained_villages()
    themes = "Access：roads\nRest: noise, shap_din"
    result = run("redcap", INPUT=layer, THEMES=themes, ZONE_POLYGONS="TEMPORARY_OUTPUT")
    np.testing.assert_array_equal(numbers(result["OUTPUT"], "zone"), 1 + (xy[:, 0] >= 8000))
    zones = result["ZONE_POLYGONS"]
    np.testing.assert_allclose(numbers(zones, "theme_Access"), [-1, 2])
    west, east = cells(zones, "profile")
    assert "A lower outcome here goes with low “roads” (−1.0)." in west
    assert "averages 12.5 here, against 10.5 overall" in east
    assert "A higher outcome here goes with high “roads” (+2.0)." in east


def test_a_category_is_not_called_high_or_low():
    layer, _ = explained_villages()
    result = run("redcap", INPUT=layer, CATEGORICAL=["roads"], PROFILES="TEMPORARY_OUTPUT")
    assert "goes with “roads” (+2.0)" in cells(result["PROFILES"], "profile")[1]


def test_islands_are_zoned_and_named():
    log = Log()
    counties = data_path("us_counties_rural_atlas.gpkg")
    options = {"SIZE_FIELD": "AvgHHSize", "MIN_SIZE": 800, "ZONES": 6}
    output = run("redcap", log, INPUT=counties, FIELDS=["PctEmpMining"], **options)["OUTPUT"]
    zone_of = dict(zip(cells(output, "FIPS"), cells(output, "zone"), strict=True))
    assert zone_of["25019"] and zone_of["53055"]
    assert "Nantucket (" in log.text
    assert "(San Juan)" in log.text
    zone, size = numbers(output, "zone"), numbers(output, "AvgHHSize")
    assert min(size[zone == number].sum() for number in set(zone_of.values()) - {None}) >= 800


def test_an_extreme_village_is_no_zone_of_its_own_unless_the_minimum_is_lifted():
    spike = np.where(np.arange(120) == 55, 100.0, np.arange(120) // 60)
    layer, _ = explained_villages(spike=spike)

    def smallest(**options):
        zone = cells(run("redcap", INPUT=layer, FIELDS=["spike"], **options)["OUTPUT"], "zone")
        return np.bincount(zone)[1:].min()

    assert (smallest(), smallest(MIN_SIZE=0)) == (3, 1)


@pytest.mark.parametrize(
    ("more", "options", "cause"),
    [
        ({"shap_roads_2": np.ones(120), "shap_base_2": np.ones(120)}, {}, "from 2 runs"),
        ({}, {"THEMES": "Access: rods"}, "“rods”"),
        ({}, {"SIZE_FIELD": "shap_roads"}, "is negative"),
    ],
)
def test_bad_requests_are_refused(more, options, cause):
    assert cause in refusal("redcap", INPUT=explained_villages(**more)[0], **options)
