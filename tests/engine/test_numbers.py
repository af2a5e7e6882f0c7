import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from settlementlab.data.labels import parse_labels
from settlementlab.data.numbers import parse_numbers
from settlementlab.protocol.errors import Refusal

NAN = np.nan
SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 12 ", "12,5", "1 234", "１２．５", "−3", "+4"], [12, 12.5, 1234, 12.5, -3, 4]),
        (["35%", "7.5 %", "40", "0.5", "62"], [35, 7.5, 40, 0.5, 62]),
        (["NA", "NULL", "-", "无", "", None, "#N/A", "inf", "1"], [NAN] * 8 + [1]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "2,000.5"], [1234, 2000.5]),
        (["1.234", "2.000,5"], [1234, 2000.5]),
        (["1.234", "5"], [1.234, 5]),
        (["1.234", "2.5", "3,5"], [1.234, 2.5, 3.5]),
        (["1\u00a0234,5", "1'234.5", "'17"], [1234.5, 1234.5, 17]),
        (["1.5E+03", "2,5e-1", ".5", "5."], [1500, 0.25, 0.5, 5]),
    ],
)
def test_typed_numbers(cells, expected):
    parsed = parse_numbers(cells, "f")
    np.testing.assert_array_equal(parsed.values, expected)
    assert not parsed.unreadable.any()


@pytest.mark.parametrize(
    "text",
    ["约三成", "12 5", "1,23,4", "3-5", "1_000", "12kg", "<5", "2020-01-02", "10²", "½", "1，3"],
)
def test_other_text_is_unreadable(text):
    parsed = parse_numbers([text, "1"], "f")
    assert parsed.unreadable.tolist() == [True, False]
    assert np.isnan(parsed.values[0])


@pytest.mark.parametrize(
    "cells", [["1,234", "987"], ["1,234", "2.5"], ["1.234", "2,5"], ["35%", "0.35", "0.4"]]
)
def test_an_ambiguous_column_is_named(cells):
    with pytest.raises(Refusal, match="“rate” is ambiguous"):
        parse_numbers(cells, "rate")


@SEEDED
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=12),
    st.integers(0, 4),
    st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", " "), (".", "'")]),
)
def test_any_convention_is_read_rightly_or_refused(wholes, decimals, marks):
    values = [whole / 10**decimals for whole in wholes]
    convention = str.maketrans({".": marks[0], ",": marks[1]})
    cells = [f"{value:,.{decimals}f}".translate(convention) for value in values]
    # With no other sign, a lone point is a decimal point, as in every program.
    only_thousands_points = marks == (",", ".") and decimals == 0
    if only_thousands_points:
        cells, values = [*cells, "1.000.000"], [*values, 1e6]
    try:
        parsed = parse_numbers(cells, "f")
    except Refusal:
        assert decimals in (0, 3)
    else:
        np.testing.assert_allclose(parsed.values, values, rtol=1e-15)


@SEEDED
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_printed_floats_come_back_exactly(values):
    assert parse_numbers([repr(value) for value in values], "f").values.tolist() == values


@SEEDED
@given(st.text(max_size=12))
def test_a_cell_is_a_number_a_gap_or_unreadable(text):
    parsed = parse_numbers([text, "0,5", "0.5", "7", "8", "9"], "f")
    assert not np.isinf(parsed.values).any()
    assert not (parsed.unreadable[0] and np.isfinite(parsed.values[0]))


def test_spellings_of_a_label_are_one_class_under_the_commonest():
    labels = parse_labels(["Core", " core ", "Core", "搬迁", "搬迁\u3000", "", None, "NULL"])
    assert labels.levels == ("Core", "搬迁")
    assert labels.codes.tolist() == [0, 0, 0, 1, 1, -1, -1, -1]


def test_number_labels_keep_their_type_and_order():
    assert parse_labels([10, 2, 5, None]).levels == (2, 5, 10)
    assert parse_labels(["10", "2", "2.0", "2", "无"]).codes.tolist() == [1, 0, 0, 0, -1]


def test_none_is_an_answer_among_words():
    assert parse_labels(["有", "无"]).levels == ("无", "有")
