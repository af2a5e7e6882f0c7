from math import log

import pytest

from support.in_qgis import cells, make_layer, refusal, run

FIRST = 1 + (1 / 3 * log(1 / 3) + 2 / 3 * log(2 / 3)) / log(3)
WEIGHTS = [FIRST / (FIRST + 1), 1 / (FIRST + 1)]


@pytest.fixture
def rates():
    return make_layer({"away": [2, 6, 10], "empty": [3, 3, 30], "lived_in": [97, 97, 70]})


def test_index_weights_and_a_reversed_field(rates):
    results = run(
        "entropyindex", INPUT=rates, FIELDS=["away"], NEGATIVE=["lived_in"], WEIGHTS="memory:"
    )
    assert cells(results["WEIGHTS"], "weight") == pytest.approx(WEIGHTS)
    assert cells(results["OUTPUT"], "index") == pytest.approx([0, WEIGHTS[0] / 2, 1])
    assert cells(results["OUTPUT"], "grade") == ["low", "middle", "high"]


def test_a_mild_limit_grades_the_weighted_raw_rates(rates):
    output = run("entropyindex", INPUT=rates, FIELDS=["away", "empty"], MILD_LIMIT=3)["OUTPUT"]
    assert cells(output, "grade") == ["mild", "moderate", "deep"]


def test_raw_rates_that_run_both_ways_are_refused(rates):
    given = {"FIELDS": ["away"], "NEGATIVE": ["lived_in"], "MILD_LIMIT": 5}
    assert "“lived_in”" in refusal("entropyindex", INPUT=rates, **given)


def test_later_steps_append_to_the_note():
    layer = make_layer({"a": [1, 2, 4, None], "note": [None, "mine", None, "visited"]})
    once = run("entropyindex", INPUT=layer, FIELDS=["a"])["OUTPUT"]
    notes = cells(run("entropyindex", INPUT=once, FIELDS=["index"])["OUTPUT"], "note")
    assert notes[:3] == [None, "mine", None]
    assert notes[3].startswith("visited; ") and notes[3].count("Left out") == 2
