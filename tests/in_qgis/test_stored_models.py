"""Models saved in format 1 keep giving what they gave. Never save these files anew."""

import json
from pathlib import Path

import pytest

from support.county import county
from support.in_qgis import cells, run

STORED = Path(__file__).parent / "stored_models"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("algorithm", EXPECTED)
def test_a_stored_model_gives_what_it_gave_when_it_was_saved(algorithm):
    villages = county().take(range(0, 64, 8)).layer()
    output = run("applymodel", INPUT=villages, MODEL=STORED / f"{algorithm}.slmodel")["OUTPUT"]
    for field, values in EXPECTED[algorithm].items():
        assert cells(output, field) == pytest.approx(values, rel=1e-5)
