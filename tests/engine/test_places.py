"""Copies, several rows for one place, villages on one point, and townships of one name."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import settlementlab
from settlementlab.data.job import Job, Roles
from settlementlab.data.sample import take_sample
from settlementlab.data.table import Table
from settlementlab.data.villages import Villages
from support import data_path

COUNT = 40


@pytest.fixture
def villages():
    rng = np.random.default_rng(0)
    points = gpd.points_from_xy(*(rng.uniform((5e5, 3e6), (52e4, 302e4), (COUNT, 2))).T)
    fields = {name: rng.normal(size=COUNT) for name in "yab"}
    return gpd.GeoDataFrame({**fields, "yes": np.arange(COUNT) % 2}, geometry=points, crs=4547)


def sample_of(frame, fields=("a", "b"), key="", **options):
    table = Table.of_frame(frame, "villages")
    job = Job(None, [table], Roles(target="y", key=key))
    return take_sample(job, fields, located=table.is_located, **options)


def counts(frame, *arguments, **options):
    sample = sample_of(frame, *arguments, **options)
    return len(sample), len(set(sample.places))


def twice(frame):
    return pd.concat([frame, frame], ignore_index=True).assign(fid=range(2 * len(frame)))


def plain(frame):
    return pd.DataFrame(frame.drop(columns="geometry"))


def years(frame):
    return pd.concat([frame.assign(a=frame.a + n, y=frame.y + n) for n in range(3)])


def test_copies_get_the_results_of_the_row_that_they_repeat(villages):
    once = settlementlab.lookde(villages, report=False).layer
    doubled = settlementlab.lookde(twice(villages), report=False).layer
    assert list(doubled["loo_kde"]) == 2 * list(once["loo_kde"])


def test_rows_of_a_join_are_copies_although_the_joined_field_differs(villages):
    joined = twice(villages.assign(村名=[f"第{n}村" for n in range(COUNT)]))
    assert counts(joined.assign(grant=range(2 * COUNT))) == (COUNT, COUNT)


def test_villages_on_one_point_are_not_copies(villages):
    stacked = villages.set_geometry(villages.geometry.array[np.arange(COUNT) // 4])
    assert counts(stacked, []) == (COUNT, COUNT // 4)
    assert counts(stacked[["geometry"]], []) == (COUNT, COUNT // 4)
    assert counts(stacked[["yes", "geometry"]], ["yes"]) == (COUNT, COUNT // 4)
    assert counts(stacked.assign(村代码=range(COUNT)), []) == (COUNT, COUNT)


def test_households_are_one_place_despite_their_own_names_and_numbers(villages):
    rows = range(3 * COUNT)
    homes = years(villages).assign(id=rows, 户编号=rows, name=[f"head {n}a" for n in rows])
    assert counts(homes) == (3 * COUNT, COUNT)


def test_a_given_code_joins_rows_that_lie_apart(villages):
    assert counts(villages.assign(of=np.arange(COUNT) // 4), key="of") == (COUNT, COUNT // 4)


def test_a_table_has_places_by_code_or_by_names_that_repeat(villages):
    table, names = plain(villages), [f"第{n}村" for n in range(COUNT)]
    assert counts(years(table.assign(村代码=range(COUNT)))) == (3 * COUNT, COUNT)
    assert counts(years(table.assign(村名=names))) == (3 * COUNT, COUNT)
    assert counts(table.assign(村名=[names[1], *names[1:]])) == (COUNT, COUNT)


def test_equal_answers_in_a_table_are_copies_only_if_chance_cannot_explain_them(villages):
    assert counts(twice(plain(villages))) == (COUNT, COUNT)
    assert counts(plain(villages).round()) == (COUNT, COUNT)


def test_a_place_has_the_mean_of_its_rows_and_they_all_get_its_results(villages):
    panel = years(villages).assign(kind=np.repeat(["hill", "plain", "plain"], COUNT))
    sample = sample_of(panel, ["a", "kind"], target="number", categories=True, per_place=True)
    village = sample.rows % COUNT
    np.testing.assert_allclose(sample.y, villages.y[village] + 1)
    np.testing.assert_allclose(sample.X, np.c_[villages.a[village] + 1, np.ones(COUNT)])
    assert list(sample.twins % COUNT) == 3 * list(range(COUNT))
    assert set(sample.twins) == set(sample.rows)


def groups_of(frame, field):
    return Villages.of(Table.of_frame(frame, "villages")).groups(field)


@pytest.fixture(scope="module")
def taiwan():
    return gpd.read_file(data_path("taiwan_villages_2014_2021.gpkg"))


@pytest.mark.parametrize(
    "clues", [["geometry"], ["COUNTYNAME"], ["COUNTYNAME", "geometry"]], ids="+".join
)
def test_townships_of_one_name_are_told_apart_and_islands_are_not(taiwan, clues):
    found = groups_of(taiwan[["TOWNNAME", *clues]], "TOWNNAME")
    true = taiwan["COUNTYNAME"] + taiwan["TOWNNAME"]
    assert len(found.levels) == true.nunique() == len(set(zip(found.codes, true, strict=True)))
    assert "COUNTYNAME" not in clues or "東區 (台南市)" in found.levels


@pytest.mark.parametrize("field", ["living_area", "arrondissement", "settlement_type"])
def test_groups_with_exclaves_or_across_borders_stay_whole(field):
    communes = gpd.read_file(data_path("occitanie_communes.gpkg"))
    for frame in (communes, communes[[field, "geometry"]]):
        assert len(groups_of(frame, field).levels) == communes[field].nunique()


def test_village_codes_tell_the_counties_of_a_plain_table_apart():
    townships = ["城关镇", "甲乡", "乙乡", "城关镇", "丙乡", "丁乡"] * 2
    codes = [f"33110{n % 6 // 3}1002{n:02}" for n in range(12)]
    found = groups_of(pd.DataFrame({"乡镇": townships, "村代码": codes}), "乡镇")
    assert {"城关镇 (331100)", "城关镇 (331101)", "甲乡"} < set(found.levels)


def test_names_and_codes_are_recognised(taiwan):
    for frame, expected in [
        (taiwan, ("VILLNAME", "VILLCODE")),
        (taiwan.rename(columns={"VILLNAME": "XZQMC", "VILLCODE": "XZQDM"}), ("XZQMC", "XZQDM")),
        (taiwan.assign(村书记姓名=[f"甲{n}乙" for n in taiwan.index]), ("VILLNAME", "VILLCODE")),
    ]:
        villages = Villages.of(Table.of_frame(frame, "villages"))
        assert (villages.name_field, villages.key_field) == expected


def test_the_demo_has_names_and_no_result_is_taken_for_one():
    county = settlementlab.demodata(villages=150, messy=False).layer
    assert Villages.of(Table.of_frame(county, "demo")).name_field == "name"
    notes = pd.DataFrame({"note": [f"Left out: {n} gaps" for n in range(30)]})
    assert Villages.of(Table.of_frame(notes, "notes")).name_field == ""
