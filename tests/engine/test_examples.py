"""The example in each public function's docstring."""

import doctest
import re

import pytest

import settlementlab
from support import ROOT


@pytest.mark.parametrize("name", [name for name in dir(settlementlab) if name.islower()])
def test_the_example_runs_as_shown(name):
    text = getattr(settlementlab, name).__doc__
    example = doctest.DocTestParser().get_doctest(
        text, {"settlementlab": settlementlab}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_the_notebook_page_runs_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL)), {})
    assert {path.suffix for path in tmp_path.iterdir()} == {".docx", ".slmodel", ".gpkg"}
