import gettext
from string import Formatter

import pytest
from translations import SOURCE, read_catalogue, source_texts


@pytest.fixture(scope="module")
def catalogue():
    return {entry.msgid: entry.msgstr for entry in read_catalogue()}


def places(template):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name}


def test_every_text_is_translated(catalogue):
    assert [text for text in source_texts() if not catalogue.get(text)] == []


def test_translations_keep_their_places(catalogue):
    assert [text for text, chinese in catalogue.items() if places(text) != places(chinese)] == []


def test_the_workers_catalogue_is_current(catalogue):
    with SOURCE.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert {text: compiled.gettext(text) for text in catalogue} == catalogue
