"""Field names, class breaks and row order."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from settlementlab.data.fields import Field
from settlementlab.data.naming import name_fields
from settlementlab.data.row_order import canonical_order
from settlementlab.report import styles
from settlementlab.report.breaks import natural_breaks
from settlementlab.report.formatting import percent

SEEDED = settings(max_examples=100, derandomize=True, deadline=None, database=None)
NAMES = st.lists(st.text("aAb_2~面积 ", min_size=1, max_size=14).filter(str.strip), unique=True)


def test_one_taken_name_gives_every_result_the_same_suffix():
    fields = [Field("index", "Index", []), Field("grade", "Grade", [])]
    names = name_fields({"GRADE": "", "index_2": ""}, fields, prefix="", shapefile=False)
    assert [names.of(field) for field in fields] == ["index_3", "grade_3"]


def test_a_prefix_shows_in_an_alias_only_where_the_alias_is_taken():
    fields = [Field("slope", "Slope", []), Field("relief", "Relief", [])]
    names = name_fields({"slope": "Slope"}, fields, prefix="site_", shapefile=False)
    assert list(names.aliases.values()) == ["Slope (site)", "Relief"]


@SEEDED
@given(NAMES, NAMES, st.booleans())
def test_output_names_are_unique_and_fit_the_format(existing, new, shapefile):
    fields = [Field(name, "Alias", []) for name in new]
    names = name_fields(dict.fromkeys(existing, ""), fields, prefix="", shapefile=shapefile)
    final = [*names.inputs.values(), *names.results.values()]
    assert len({name.casefold() for name in final}) == len(existing) + len(new)
    assert len(set(names.aliases.values())) == len(new)
    assert not shapefile or all(len(name.encode()) <= 10 for name in final)


@pytest.mark.parametrize("seed", range(5))
def test_natural_breaks_are_the_best_of_all_partitions(seed):
    values = np.sort(np.random.default_rng(seed).choice(60, 14, replace=False)).astype(float)

    def spread(cuts):
        return sum(((part - part.mean()) ** 2).sum() for part in np.split(values, cuts))

    found = np.searchsorted(values, natural_breaks(values, 4))
    assert spread(found) == pytest.approx(min(map(spread, combinations(range(1, 14), 3))))


@SEEDED
@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.none(), min_size=1, max_size=30))
def test_every_value_has_a_class_and_no_class_crosses_zero(values):
    field = Field("f", "F", values)
    for style in (styles.sequential(field), styles.diverging(field)):
        for value, position in zip(values, style.positions(), strict=True):
            assert (position == -1) == (value is None)
    positions = styles.diverging(field).positions()
    signs = {(p, v < 0) for v, p in zip(values, positions, strict=True) if v is not None}
    assert len(signs) == len({position for position, _ in signs})


@pytest.mark.parametrize("seed", range(5))
def test_canonical_order_ignores_row_order_and_crs(seed):
    rng = np.random.default_rng(seed)
    values, xy, shuffle = rng.normal(size=80), rng.normal(size=(80, 2)), rng.permutation(80)
    values[:1] = np.nan
    order = canonical_order([values], xy)
    moved = canonical_order([values[shuffle]], xy[shuffle] @ [[0, 3], [-3, 0]] + 7)
    assert shuffle[moved].tolist() == order.tolist()
    assert abs(np.corrcoef(np.nan_to_num(values[order]), np.arange(80))[0, 1]) < 0.4


def test_a_share_is_never_rounded_to_none_or_all():
    shown = [percent(share) for share in (0, 2 / 600, 0.5, 598 / 600, 1)]
    assert shown == ["0%", "< 1%", "50%", "> 99%", "100%"]
