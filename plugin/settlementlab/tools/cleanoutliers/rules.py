"""What each field may hold, and the table that says so. docs/survey-files.md has its format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from ...data.fields import Field
from ...data.labels import label_key
from ...data.numbers import fold, has_decimal_commas, read_number
from ...data.units import Unit, split_header
from ...data.user_table import UserTable, split_list
from ...protocol.errors import Refusal
from ...protocol.text import tr
from ...report.sheet import Sheet


class Kind(Enum):
    AMOUNT = "amount"
    BINARY = "binary"
    ORDINAL = "ordinal"
    NOMINAL = "nominal"


_KINDS = {kind.value: kind for kind in Kind} | {
    "数量": Kind.AMOUNT,
    "二值": Kind.BINARY,
    "等级": Kind.ORDINAL,
    "类别": Kind.NOMINAL,
}
_ASKING = re.compile("^(是否[有通]?|有无)")
_HEADINGS = {
    "field": ("字段",),
    "aliases": ("别名",),
    "meaning": ("说明",),
    "minimum": ("min", "最小值"),
    "maximum": ("max", "最大值"),
    "allowed": ("allowed values", "允许值"),
    "missing": ("missing codes", "缺失码"),
    "kind": ("类型",),
}


@dataclass(frozen=True)
class Rule:
    kind: Kind
    minimum: float | None = None
    maximum: float | None = None
    allowed: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    meaning: str = ""

    @property
    def allows_words(self) -> bool:
        return any(np.isnan(read_number(value)) for value in self.allowed)


def write_number(value: float) -> str:
    return str(int(value)) if float(value).is_integer() else repr(float(value))


def read_rules(table: UserTable) -> dict[str, Rule]:
    """The rule for each folded field name and alias. Any flaw refuses the whole table."""
    rules: dict[str, Rule] = {}
    records = table.records(_HEADINGS, required=("field", "kind"))
    commas = has_decimal_commas(row[end] for row in records for end in ("minimum", "maximum"))
    for record in records:
        name = record["field"].removeprefix("'")
        if not name:
            raise table.refusal(tr("One row names no field. Name the field, or delete the row."))
        try:
            rule = _rule(record, commas)
        except Refusal as flaw:
            cause = tr("In the rule for “{field}”: {flaw}", field=name, flaw=flaw)
            raise table.refusal(cause) from None
        for key in dict.fromkeys(map(fold, [name, *split_list(record["aliases"])])):
            if key in rules:
                raise table.refusal(tr("It has two rules for “{field}”. Keep one.", field=key))
            rules[key] = rule
    return rules


def find_rule(rules: Mapping[str, Rule], header: str, *, check_unit: bool) -> Rule | None:
    """By the header as it is, or else by its bare name: 是否通天然气（有/无） is 天然气.

    check_unit: pass over a rule that the header's unit contradicts, as 小学（所） is no 0/1 field.
    """
    if fold(header) in rules:
        return rules[fold(header)]
    name, unit = _bare_name(fold(header))
    found = {rule for key, rule in rules.items() if _bare_name(key)[0] == name}
    if len(found) != 1:
        return None
    rule = found.pop()
    if rule.kind is Kind.AMOUNT and _ASKING.match(fold(header)):
        return None
    fits = rule.kind is Kind.AMOUNT and (rule.maximum is None or unit == Unit("per cent"))
    return rule if fits or not (unit and check_unit) else None


@lru_cache(maxsize=1024)
def _bare_name(header: str) -> tuple[str, Unit | None]:
    name, unit = split_header(header)
    return re.sub(r"[\s_]", "", _ASKING.sub("", name)), unit


def _rule(record: Mapping[str, str], among_commas: bool) -> Rule:
    if not record["kind"]:
        raise Refusal(tr("The kind is empty. Fill it in, or check that the file is not cut short."))
    if fold(record["kind"]) not in _KINDS:
        raise Refusal(
            tr(
                "“{kind}” is not a kind. Write amount, binary, ordinal or nominal.",
                kind=record["kind"],
            )
        )
    kind = _KINDS[fold(record["kind"])]
    allowed = tuple(split_list(record["allowed"])) or (("0", "1") if kind is Kind.BINARY else ())
    missing = tuple(split_list(record["missing"]))
    limits = _limit(record["minimum"], among_commas), _limit(record["maximum"], among_commas)
    rule = Rule(kind, *limits, allowed, missing, record["meaning"])
    _require_consistent(rule)
    return rule


def _limit(text: str, among_commas: bool) -> float | None:
    # Beside decimal commas, 2.000 may well be two thousand.
    if text and np.isnan(read_number(text.replace(".", ",") if among_commas else text)):
        raise Refusal(tr("The limit “{text}” is not a plain number. Correct it.", text=text))
    return read_number(text) if text else None


def _require_consistent(rule: Rule) -> None:
    low = -np.inf if rule.minimum is None else rule.minimum
    high = np.inf if rule.maximum is None else rule.maximum
    keys = {label_key(value) for value in rule.allowed}
    numbers = np.array([read_number(value) for value in rule.allowed])
    if low > high:
        raise Refusal(tr("The minimum is above the maximum. Correct one of them."))
    if rule.kind is Kind.AMOUNT and rule.allowed:
        raise Refusal(tr("An amount has no allowed values. Delete them, or change the kind."))
    if len(keys) == 1 or len(keys) < len(rule.allowed):
        raise Refusal(tr("List two or more allowed values, each once, such as 1;2;3;4."))
    if rule.kind is Kind.BINARY and len(keys) != 2:
        raise Refusal(tr("A binary field has two allowed values. Correct them, or the kind."))
    if rule.kind is not Kind.NOMINAL and rule.allows_words and not np.isnan(numbers).all():
        raise Refusal(tr("The allowed values mix numbers and words. Use one or the other."))
    if ((numbers < low) | (numbers > high)).any():
        raise Refusal(tr("An allowed value lies outside the limits. Correct one of them."))
    if keys & {label_key(code) for code in rule.missing}:
        raise Refusal(tr("A missing-value code is also an allowed value. Delete one of them."))


def rules_sheet(names: Sequence[str], rules: Sequence[Rule]) -> Sheet:
    """The kind goes last, so that a row which is cut short cannot pass for a whole one."""

    def limits(values: list[float | None]) -> np.ndarray:
        return np.array(values, dtype=float)

    return Sheet.of(
        [
            Field("field", tr("Field"), list(names)),
            Field("meaning", tr("Meaning"), [rule.meaning for rule in rules]),
            Field("minimum", tr("Minimum"), limits([rule.minimum for rule in rules])),
            Field("maximum", tr("Maximum"), limits([rule.maximum for rule in rules])),
            Field("allowed", tr("Allowed values"), [";".join(rule.allowed) for rule in rules]),
            Field("missing", tr("Missing-value codes"), [";".join(r.missing) for r in rules]),
            Field("kind", tr("Kind"), [rule.kind.value for rule in rules]),
        ]
    )
