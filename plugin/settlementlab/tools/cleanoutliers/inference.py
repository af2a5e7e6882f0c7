"""A rule for a field that has none. It is cautious: a rare grade may well be true."""

import numpy as np

from ...data.labels import Label, parse_labels
from ...data.numbers import Numbers, fold
from ...data.user_table import split_list
from .outliers import far_outside, likely_missing_codes
from .rules import Kind, Rule, write_number

YES = frozenset({"yes", "y", "true", "是", "有", "√"})
NO = frozenset({"no", "n", "false", "否", "无", "没有", "×"})
_HIGHEST_GRADE = 10
_MOST_LISTED = 20


def infer_rule(cells: list[Label | None], parsed: Numbers) -> Rule:
    words = {fold(str(cells[row])) for row in np.flatnonzero(parsed.unreadable)}
    known = parsed.values[~np.isnan(parsed.values)]
    if words and words <= YES | NO and np.isin(known, (0, 1)).all():
        return Rule(Kind.BINARY, allowed=("0", "1"))
    if holds_words(cells, parsed):
        names = parse_labels(cells).names
        listable = 2 <= len(names) <= _MOST_LISTED and split_list(";".join(names)) == names
        return Rule(Kind.NOMINAL, allowed=tuple(names) if listable else ())

    codes = likely_missing_codes(known)
    missing = tuple(map(write_number, codes))
    if parsed.percent.sum() > 0.2 * len(known):
        return Rule(Kind.AMOUNT, missing=missing)
    plain = parsed.values[
        ~np.isnan(parsed.values) & ~parsed.percent & ~np.isin(parsed.values, codes)
    ]
    levels = np.unique(plain[~far_outside(plain) | (np.abs(plain) <= _HIGHEST_GRADE)])
    if len(levels) and np.isin(levels, (0, 1)).all():
        return Rule(Kind.BINARY, allowed=("0", "1"), missing=missing)
    if len(levels) > 1 and np.isin(levels, np.arange(-_HIGHEST_GRADE, _HIGHEST_GRADE + 1)).all():
        return Rule(Kind.ORDINAL, allowed=tuple(map(write_number, levels)), missing=missing)
    return Rule(Kind.AMOUNT, missing=missing)


def holds_words(cells: list[Label | None], parsed: Numbers) -> bool:
    """Words outnumber numbers, both as cells and as different values."""
    known = parsed.values[~np.isnan(parsed.values)]
    words = [cells[row] for row in np.flatnonzero(parsed.unreadable)]
    return len(words) > len(known) and len(set(words)) > len(set(known))
