"""The functions as a notebook user meets them."""

import configparser
import subprocess
import sys
import tomllib

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

import settlementlab
from settlementlab.protocol import record, text
from support import ROOT


@pytest.fixture
def villages():
    rng = np.random.default_rng(1)
    columns = {"b": rng.uniform(size=30), "a": rng.integers(0, 9, 30), 2020: "kept"}
    places = gpd.points_from_xy(*rng.uniform((120, 28), (120.3, 28.3), (30, 2)).T)
    frame = gpd.GeoDataFrame(columns, geometry=places, crs=4326).rename_geometry("where")
    return frame.set_axis(pd.Index(["twice", "twice", *map(str, range(28))], name="key"))


def index(villages, **settings):
    return settlementlab.entropyindex(
        villages, **{"fields": ["a", "b"], "report": False, **settings}
    )


def test_the_layer_keeps_the_inputs_index_geometry_and_crs_and_the_input_is_untouched(villages):
    before = villages.copy()
    layer = index(villages).layer
    assert layer.index.equals(villages.index)
    assert layer.geometry.equals(villages.geometry)
    assert layer.crs == villages.crs
    pd.testing.assert_frame_equal(villages, before)
    assert villages.attrs == {}


def test_nullable_and_text_columns_give_the_numbers_of_plain_ones(villages):
    plain = villages.assign(a=villages["a"].where(np.arange(30) != 4))
    typed = plain.assign(a=plain["a"].astype("Int64"), b=plain["b"].map(repr).astype("string"))
    np.testing.assert_array_equal(index(typed).layer["index"], index(plain).layer["index"])
    assert index(typed).layer["index"].isna().sum() == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"fields": ["a", "c"]}, "no field “c”"),
        ({"shift": 2}, "SHIFT.*1 or less"),
        ({"shift": float("nan")}, "ordinary number"),
        ({"raw": "no"}, "RAW"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(villages, settings, cause):
    with pytest.raises(settlementlab.Refusal, match=cause):
        index(villages, **settings)


def test_a_wrong_choice_lists_the_right_ones_and_a_wrong_keyword_is_a_type_error(villages):
    with pytest.raises(settlementlab.Refusal, match="gaussian, bisquare"):
        settlementlab.lookde(villages, kernel=1)
    with pytest.raises(TypeError, match="bandwith"):
        settlementlab.lookde(villages, bandwith=1)


def test_the_language_holds_for_one_call(villages):
    assert "结论" in index(villages, report=True, language="zh_CN").report.html()
    assert text.language() == "en"


def test_records_follow_a_chain_and_its_prefixes_and_drop_what_was_deleted(villages):
    first = index(villages, prefix="old_").layer
    second = settlementlab.lookde(first, weight="old_index", report=False).layer
    runs = record.load_records(second.attrs[record.KEY], second.columns)
    assert [run.algorithm for run in runs] == ["entropyindex", "lookde"]
    assert runs[0].results["index"] == runs[1].input("weight") == "old_index"
    left = record.load_records(second.attrs[record.KEY], ["a", "loo_kde"])
    assert [run.algorithm for run in left] == ["lookde"]


def test_importing_the_package_loads_no_library():
    code = "import sys, settlementlab; print({'numpy', 'pandas'} & set(sys.modules))"
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "plugin", text=True)
    assert shown.strip() == "set()"


def test_the_wheel_and_the_plugin_agree_on_version_and_libraries():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    assert metadata["general"]["version"] == settlementlab.__version__
    lines = (ROOT / "resources/requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalpha()]
    for wanted in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        needed = Requirement(wanted)
        versions = [next(iter(pin.specifier)).version for pin in pins if pin.name == needed.name]
        assert versions, wanted
        assert all(version in needed.specifier for version in versions)
