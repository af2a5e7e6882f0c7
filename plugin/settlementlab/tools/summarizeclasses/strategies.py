"""The table of a strategy for each class. docs/survey-files.md has its format."""

import re
from collections.abc import Sequence

from ...data.labels import Label, label_key, label_stem
from ...data.user_table import UserTable, split_list
from ...protocol.text import tr

_HEADINGS = {"class": ("type", "类型"), "aliases": ("别名",), "strategy": ("策略",)}


def read_strategies(table: UserTable, classes: Sequence[Label]) -> list[str | None]:
    """The strategy for each of `classes`, or None where the table has none."""
    strategies: dict[str, str] = {}
    for record in table.records(_HEADINGS, required=("class", "strategy")):
        if not record["class"]:
            raise table.refusal(tr("One row names no class. Name the class, or delete the row."))
        for key in dict.fromkeys(map(_key, [record["class"], *split_list(record["aliases"])])):
            if key in strategies:
                raise table.refusal(tr("It has two rows for “{name}”. Keep one.", name=key))
            strategies[key] = record["strategy"]
    by_stem = {label_stem(key): strategy for key, strategy in strategies.items()}
    keys = map(_key, classes)
    return [strategies.get(key, by_stem.get(label_stem(key))) or None for key in keys]


def template_for(classes: Sequence[Label]) -> UserTable:
    """The built-in table, in the language that the classes are named in."""
    chinese = any(re.search("[\u4e00-\u9fff]", str(label)) for label in classes)
    return UserTable.template("strategies_zh.csv" if chinese else "strategies.csv")


def _key(label: Label) -> str:
    """A hyphen between words counts as a space."""
    return re.sub(r"(?<=\D)[-_ ]+", " ", label_key(label).removeprefix("'"))
