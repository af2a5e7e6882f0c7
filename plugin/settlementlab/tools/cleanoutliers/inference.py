"""A rule for a field that has none. It is cautious: a rare grade may well be true."""

import re
from collections.abc import Sequence

import numpy as np

from ...data.labels import Label, parse_labels
from ...data.numbers import NUMBER_GAP_WORDS, Numbers, fold
from ...data.user_table import split_list
from ...data.villages import is_code_header
from ...stats.arrays import Floats
from .outliers import far_outside, likely_missing_codes
from .rules import Kind, Rule, write_number

YES = frozenset({"yes", "y", "true", "是", "有", "√"})
NO = frozenset({"no", "n", "false", "否", "无", "没有", "×"})
_HIGHEST_GRADE = 10
_MOST_LISTED = 20
_DIGITS = re.compile(r"[0-9]+|[0-9]{17}[xX]")
# No village has a count or an income of so many digits.
_CODE_DIGITS = 11


def infer_rule(cells: Sequence[Label | None], parsed: Numbers) -> Rule:
    words = {fold(str(cells[row])) for row in np.flatnonzero(parsed.unreadable).tolist()}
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
    levels = np.unique(plain[~_mistyped_grades(plain)])
    if len(levels) and np.isin(levels, (0, 1)).all():
        return Rule(Kind.BINARY, allowed=("0", "1"), missing=missing)
    if len(levels) > 1 and np.isin(levels, np.arange(-_HIGHEST_GRADE, _HIGHEST_GRADE + 1)).all():
        return Rule(Kind.ORDINAL, allowed=tuple(map(write_number, levels)), missing=missing)
    return Rule(Kind.AMOUNT, missing=missing)


def _mistyped_grades(values: Floats) -> np.ndarray:
    far = far_outside(values) & (np.abs(values) > _HIGHEST_GRADE)
    if far.any() and np.median(values) <= 1:
        # These may be counts, such as of shops, and a town has many. Then only 11 or 222 is a slip.
        far[far] = [len(set(write_number(value))) == 1 for value in values[far]]
    return far


def holds_codes(cells: Sequence[Label | None], header: str) -> bool:
    """Whether the digits are identifiers, which would be spoilt as numbers."""
    some = cells[:: len(cells) // 2000 + 1]
    texts = [str(cell).strip() for cell in some if cell is not None]
    texts = [text for text in texts if fold(text) not in NUMBER_GAP_WORDS]
    digits = [text for text in texts if _DIGITS.fullmatch(text)]
    if len(digits) <= 0.8 * len(texts):
        return False
    widths = np.array([len(text) for text in digits])
    padded = sum(len(text) > 1 and text[0] == "0" for text in digits)
    one_width = np.bincount(widths).max() >= 0.9 * len(widths)
    return bool(
        (one_width and (padded > (widths[0] < 4) or widths.min() >= _CODE_DIGITS))
        or max(padded, int(np.sum(widths >= 15))) > 0.2 * len(widths)
        or (is_code_header(header) and np.median(widths) > 2)
    )


def holds_words(cells: Sequence[Label | None], parsed: Numbers) -> bool:
    """Words outnumber numbers, both as cells and as different values."""
    known = parsed.values[~np.isnan(parsed.values)]
    words = [cells[row] for row in np.flatnonzero(parsed.unreadable).tolist()]
    return len(words) > len(known) and len(set(words)) > len(set(known))
