"""On clean input, the methods that draw no random numbers give those of release 0.1.0.

release.json holds what that release gave on the synthetic county: for each run its settings, its
headline numbers, and its result fields for every fourth village. Never record it from later code.
"""

import json
from pathlib import Path

import pytest

from support.matrix import SUBJECTS, county

RUNS = json.loads(Path(__file__).with_name("release.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("run", RUNS.values(), ids=list(RUNS))
def test_the_numbers_are_those_of_the_release(run):
    outcome = SUBJECTS[run["algorithm"]].run(county(run["polygons"]), **run["settings"])
    assert {name: outcome.values[name] for name in run["values"]} == pytest.approx(run["values"])
    # MGWR is iterated only to a tolerance, so its last digits follow the order of the sums.
    slack = 1e-5 if run["algorithm"] == "mgwr" else 1e-12
    step = 4 if "code" in outcome.layer else 1
    for name, expected in run["fields"].items():
        wanted = expected if isinstance(expected[0], str) else pytest.approx(expected, 1e-6, slack)
        assert list(outcome.layer[name][::step]) == wanted, name
