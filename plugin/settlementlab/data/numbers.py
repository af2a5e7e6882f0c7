"""Numbers as people type them. A column is read as a whole, since `1,234` alone is ambiguous."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..protocol.errors import Refusal
from ..protocol.text import tr
from ..stats.arrays import Bools, Floats

GAP_WORDS = frozenset(
    {"", "-", "--", "---", "/", ".", "...", "?", "na", "n/a", "n.a.", "nan", "null", "<null>"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "缺失", "不详"}
)
# Gaps among numbers, but answers in their own right among words.
NUMBER_GAP_WORDS = GAP_WORDS | {
    "无",
    "暂无",
    "none",
    "inf",
    "+inf",
    "-inf",
    "infinity",
    "-infinity",
}

_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "—": "-", "。": ".", "’": "'", "\u200b": None})
# Normalising alone would read 10² as 102.
_POWERS = str.maketrans({power: "^" + power for power in "⁰¹²³⁴⁵⁶⁷⁸⁹"})
_NUMBER = re.compile(r"([+-]?) ?([0-9.,' ]*[0-9][.,]?)(e[+-]?[0-9]+)? ?(%?)")
_TWO_ANSWERS = re.compile(r"\s*[1-9]，[1-9]\s*")
_UNGROUPED = re.compile(r"([0-9]*)(?:([.,])([0-9]*))?")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)([.,])([0-9]*))?")


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN for a gap and for unreadable text."""
    unreadable: Bools
    percent: Bools
    """Typed with a per cent sign: `35%` has the value 35."""


@dataclass(frozen=True)
class _Reading:
    value: float
    decimal_mark: str = ""
    group_mark: str = ""
    percent: bool = False


def fold(text: str) -> str:
    """Text without the differences of width, case and spacing that typing brings."""
    plain = unicodedata.normalize("NFKC", text.translate(_POWERS)).translate(_LOOKALIKES)
    return " ".join(plain.casefold().split())


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether some cell clearly has a decimal comma, and none a decimal point."""
    options = (_readings(_fold_number(cell)) for cell in cells)
    return {readings[0].decimal_mark for readings in options if len(readings) == 1} - {""} == {","}


def parse_numbers(cells: Sequence[str | None], field: str, among_commas: bool = False) -> Numbers:
    """Read a column of text. An ambiguous one is refused, under the name `field`.

    `among_commas`: other columns have decimal commas, so `18.510` may well be thousands.
    """
    folded = {cell: _fold_number(cell or "") for cell in dict.fromkeys(cells)}
    options = {text: _readings(text) for text in sorted(set(folded.values()) - NUMBER_GAP_WORDS)}
    chosen = _choose(options, field, among_commas)
    _refuse_shares_beside_percentages(chosen, field)
    gap = _Reading(np.nan)
    readings = [chosen.get(folded[cell], gap) for cell in cells]
    values = np.array([reading.value for reading in readings], dtype=float)
    return Numbers(
        values=np.where(np.isfinite(values), values, np.nan),
        unreadable=np.array([options.get(folded[cell]) == [] for cell in cells], dtype=bool),
        percent=np.array([reading.percent for reading in readings], dtype=bool),
    )


def _fold_number(cell: str) -> str:
    # Between two digits, a Chinese comma more likely parts two ticked answers than decimals.
    return cell if _TWO_ANSWERS.fullmatch(cell) else fold(cell)


def _readings(text: str) -> list[_Reading]:
    """None for other text, two for `1,234`: first as a decimal, then as thousands."""
    # Excel users type a leading apostrophe to keep a number as text.
    match = _NUMBER.fullmatch(text.removeprefix("'"))
    if not match:
        return []
    sign, body, exponent, percent = match.groups("")

    def reading(whole: str, decimal_mark: str, fraction: str, group_mark: str = "") -> _Reading:
        value = float(f"{sign}0{whole}.{fraction}0{exponent}")
        return _Reading(value, decimal_mark, group_mark, bool(percent))

    readings = []
    if plain := _UNGROUPED.fullmatch(body):
        readings.append(reading(*plain.groups("")))
    if not exponent and (grouped := _GROUPED.fullmatch(body)):
        whole, group_mark, decimal_mark, fraction = grouped.groups("")
        readings.append(reading(whole.replace(group_mark, ""), decimal_mark, fraction, group_mark))
    return readings


def _choose(
    options: dict[str, list[_Reading]], field: str, among_commas: bool
) -> dict[str, _Reading]:
    """Settle each double reading by how the column's other cells use the same mark."""
    chosen = {text: readings[0] for text, readings in options.items() if len(readings) == 1}
    decimal_marks = {reading.decimal_mark for reading in chosen.values()}
    group_marks = {reading.group_mark for reading in chosen.values()}
    if not (among_commas or "," in decimal_marks or "." in group_marks):
        decimal_marks.add(".")
    for text, readings in options.items():
        if len(readings) == 2:
            mark = readings[0].decimal_mark
            if (mark in decimal_marks) == (mark in group_marks):
                raise Refusal(
                    tr(
                        "Field “{field}” is ambiguous: in “{text}”, the “{mark}” may mark "
                        "thousands or decimals. Save the numbers without thousands separators "
                        "and with a decimal point.",
                        field=field,
                        text=text,
                        mark=mark,
                    )
                )
            chosen[text] = readings[mark in group_marks]
    return chosen


def _refuse_shares_beside_percentages(chosen: dict[str, _Reading], field: str) -> None:
    percentages = [text for text, reading in chosen.items() if reading.percent]
    plain = {text: r.value for text, r in chosen.items() if not r.percent and r.value not in (0, 1)}
    shares = [text for text, value in plain.items() if abs(value) < 1]
    if percentages and 2 * len(shares) > len(plain):
        raise Refusal(
            tr(
                "Field “{field}” is ambiguous: it holds “{percentage}” beside “{share}”. "
                "Write all of its values as percentages, or all as shares.",
                field=field,
                percentage=percentages[0],
                share=shares[0],
            )
        )
