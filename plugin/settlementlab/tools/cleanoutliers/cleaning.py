"""Cleaning one field, with a reason for every cell that is changed or doubted."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from ...data.labels import Label, label_key, parse_labels
from ...data.numbers import NUMBER_GAP_WORDS, Numbers, fold
from ...data.table import Table
from ...protocol.text import listed, tr
from ...stats.arrays import Bools, Floats, Objects
from .inference import NO, YES, holds_words, infer_rule
from .outliers import far_outside, spread_tests, without_skew
from .rules import Kind, Rule, read_number, write_number


class Method(Enum):
    FLAG = "flag"
    PUBLISHED = "published"
    EITHER = "either"


@dataclass
class Cleaned:
    """`values` are numbers, or positions in `levels` for a field that stays text."""

    name: str
    rule: Rule
    cells: list[Label | None]
    values: Floats
    levels: tuple[Label, ...] | None = None

    def __post_init__(self) -> None:
        self.reasons = np.full(len(self.cells), "", dtype=object)
        self.blanked, self.flagged, self.coded, self.filled = np.zeros((4, len(self.cells)), bool)

    @property
    def result(self) -> Floats | Objects:
        if self.levels is None:
            return self.values
        return np.array([*self.levels, None], object)[
            np.nan_to_num(self.values, nan=-1).astype(int)
        ]

    def blank(self, rows: Bools, reason: str) -> None:
        """A cell keeps the first reason that it is given."""
        self.reasons[rows & ~self.blanked] = reason
        self.blanked |= rows
        self.coded &= ~rows
        self.values[rows] = np.nan

    def fill(self, how: str) -> None:
        """Amounts take the mean or the median. Grades and codes take the commonest value."""
        gaps = np.isnan(self.values)
        if gaps.all():
            return
        known = self.values[~gaps]
        if self.rule.kind is Kind.AMOUNT:
            self.values[gaps] = known.mean() if how == "mean" else np.median(known)
        else:
            levels, counts = np.unique(known, return_counts=True)
            self.values[gaps] = levels[counts.argmax()]
        self.reasons[gaps & ~self.blanked] = tr("No value")
        self.filled = gaps


def clean_field(table: Table, name: str, rule: Rule | None, method: Method) -> Cleaned:
    cells = table.cells(name)
    is_amount = rule is None or rule.kind is Kind.AMOUNT
    parsed = table.parse(name) if is_amount else _parse_each(cells)
    rule = rule or infer_rule(cells, parsed)
    unlisted_words = rule.kind is Kind.NOMINAL and not rule.allowed and holds_words(cells, parsed)
    if rule.allows_words or unlisted_words:
        return _clean_words(name, rule, cells)

    field = Cleaned(name, rule, cells, parsed.values.copy())
    if rule.kind is Kind.BINARY and {read_number(value) for value in rule.allowed} == {0, 1}:
        _code_yes_and_no(field)
    codes = np.isin(field.values, [read_number(code) for code in rule.missing])
    field.blank(codes | _among(cells, rule.missing), tr("Missing-value code"))
    field.blank(parsed.unreadable & ~field.coded, tr("Text in a number field"))
    if rule.kind is not Kind.AMOUNT:
        _check_grades(field, parsed.percent)
    _check_limits(field)
    if rule.kind is Kind.AMOUNT:
        _check_spread(field, method)
    return field


def _parse_each(cells: list[Label | None]) -> Numbers:
    """Grades are read cell by cell: a stray `35%` is an error, not a clue to the column."""
    texts = {cell: fold("" if cell is None else str(cell)) for cell in set(cells)}
    numbers = {cell: read_number(text) for cell, text in texts.items()}
    values = np.array([numbers[cell] for cell in cells], dtype=float)
    gaps = np.array([texts[cell] in NUMBER_GAP_WORDS for cell in cells], dtype=bool)
    percent = np.array([texts[cell].endswith("%") for cell in cells], dtype=bool)
    return Numbers(values, np.isnan(values) & ~gaps, percent & ~np.isnan(values))


def _among(cells: list[Label | None], words: tuple[str, ...] | frozenset[str]) -> Bools:
    keys = {label_key(word) for word in words}
    found = {cell for cell in set(cells) if isinstance(cell, str) and label_key(cell) in keys}
    return np.array([cell in found for cell in cells], dtype=bool)


def _code_yes_and_no(field: Cleaned) -> None:
    yes = _among(field.cells, YES)
    # 无 means "absent" beside 有, and "no data" elsewhere.
    no = _among(field.cells, NO if _among(field.cells, ("有",)).any() else NO - {"无"})
    field.values[yes], field.values[no] = 1, 0
    field.coded = yes | no
    field.reasons[field.coded] = tr("A word for yes or no")


def _clean_words(name: str, rule: Rule, cells: list[Label | None]) -> Cleaned:
    """Nominal words stay as they are. Ordinal ones count from 1, and binary ones from 0."""
    labels = parse_labels(cells)
    codes = labels.recode(rule.allowed).codes if rule.allowed else labels.codes
    field = Cleaned(name, rule, cells, np.where(codes < 0, np.nan, codes))
    if rule.kind is Kind.NOMINAL:
        field.levels = rule.allowed or tuple(labels.names)
    else:
        field.values += rule.kind is Kind.ORDINAL
        field.coded = codes >= 0
        field.reasons[field.coded] = tr("A word in the list of allowed values")
    field.blank(_among(cells, rule.missing), tr("Missing-value code"))
    field.blank((codes < 0) & (labels.codes >= 0), _not_allowed(rule))
    return field


def _not_allowed(rule: Rule) -> str:
    return tr("Not an allowed value ({allowed})", allowed=listed(rule.allowed))


def _check_grades(field: Cleaned, percent: Bools) -> None:
    field.blank(percent, tr("A percentage in a field of grades or codes"))
    known = ~np.isnan(field.values)
    if field.rule.allowed:
        allowed = [read_number(value) for value in field.rule.allowed]
        field.blank(known & ~np.isin(field.values, allowed), _not_allowed(field.rule))
    elif field.rule.kind is Kind.ORDINAL:
        field.blank(known & (field.values % 1 != 0), tr("Not a whole grade"))


def _check_limits(field: Cleaned) -> None:
    low, high = field.rule.minimum, field.rule.maximum
    if low is not None:
        field.blank(field.values < low, tr("Below the minimum ({limit})", limit=write_number(low)))
    if high is not None:
        reason = tr("Above the maximum ({limit})", limit=write_number(high))
        field.blank(field.values > high, reason)


def _check_spread(field: Cleaned, method: Method) -> None:
    field.blank(far_outside(field.values), tr("Far outside all the other values"))
    values = without_skew(field.values) if method is Method.FLAG else field.values
    fenced, remote = spread_tests(values)
    both = tr("Outside 1.5 IQR of the quartiles, and |z| > 3")
    if method is Method.FLAG:
        field.flagged = fenced & remote
        field.reasons[field.flagged] = tr("Unusual, even allowing for skew")
        return
    field.blank(fenced & remote, both)
    if method is Method.EITHER:
        field.blank(fenced, tr("Outside 1.5 IQR of the quartiles"))
        field.blank(remote, tr("More than 3 standard deviations from the mean"))
