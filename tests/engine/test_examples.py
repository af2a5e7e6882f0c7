"""The example in each public function's docstring."""

import doctest

import pytest

import settlementlab


@pytest.mark.parametrize("name", [name for name in dir(settlementlab) if name.islower()])
def test_the_example_runs_as_shown(name):
    text = getattr(settlementlab, name).__doc__
    example = doctest.DocTestParser().get_doctest(
        text, {"settlementlab": settlementlab}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed
