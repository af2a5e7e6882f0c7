"""Signs that a file was loaded wrongly. Reading it is QGIS's job; naming the cause is ours."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Optional

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import listed, tr

Rows = Sequence[Sequence[Optional[str]]]
_AUTOMATIC_NAME = re.compile(r"field_?[0-9]+", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[-+.,\d\s%]+")
_UNDECODABLE = "\ufffd"
# Sound Chinese text whose last character a shapefile has cut in half.
_CUT_SHORT = re.compile("[^\ufffd]*[\u4e00-\u9fff][^\ufffd]*\ufffd{1,2}")
_TOTALS = ("合计", "总计", "小计", "total", "totals", "subtotal", "grandtotal")


def refuse_header_in_data(layer: str, names: Sequence[str], rows: Rows) -> None:
    """Fields with automatic names, and a row with different words above most number columns."""
    if 2 * sum(bool(_AUTOMATIC_NAME.fullmatch(name)) for name in names) < len(names):
        return
    for index, row in enumerate(rows[:10]):
        below = zip(*rows[index + 1 :])
        heads = [cell for cell, column in zip(row, below) if _mostly_numbers(column)]
        words = {cell for cell in heads if cell and not _NUMBER_LIKE.fullmatch(cell)}
        if 2 * len(words) > len(heads):
            raise _header_in_data(layer)


def missing_field(layer: str, field: str, names: Sequence[str], rows: Rows) -> Refusal:
    texts = [*names, *(cell for row in rows for cell in row if cell)]
    if warning := garbling(layer, names):
        return Refusal(warning)
    if any(field in re.split(r"\s*[,;\t|]\s*", name.replace('"', "")) for name in names):
        return Refusal(
            tr(
                "The columns of layer “{layer}” were not split at their separator. Load the file "
                "with Layer > Add Layer > Add Delimited Text Layer, and choose the separator.",
                layer=layer,
            )
        )
    if any(field in re.split(r"\s*[,;\t|]\s*", text.strip()) for text in texts) or (
        len(names) == 1 and not field.startswith(names[0])
    ):
        return _header_in_data(layer)
    return Refusal(
        tr(
            "Layer “{layer}” has no field “{field}”. Choose among: {names}.",
            layer=layer,
            field=field,
            names=listed(names[:60]),
        )
    )


def refuse_garbled_text(layer: str, columns: Mapping[str, Any]) -> None:
    """Text decoded with the wrong encoding loses letters, so different labels can become one."""
    for name, column in columns.items():
        if warning := garbling(layer, (name, *(column if isinstance(column, list) else ()))):
            raise Refusal(warning)


def refuse_totals_row(layer: str, leading_cells: Iterable[tuple[int, Any]]) -> None:
    """A spreadsheet's total would count as one huge village. The cells come with their ids."""
    for feature, cell in leading_cells:
        if isinstance(cell, str) and "".join(cell.split()).strip(":：").casefold() in _TOTALS:
            raise Refusal(
                tr(
                    "Feature {feature} of layer “{layer}” is a row of totals (“{text}”), not a "
                    "village. Delete it, or leave it out with a filter or a selection.",
                    feature=feature,
                    layer=layer,
                    text=cell,
                )
            )


def _mostly_numbers(column: Sequence[str | None]) -> bool:
    return 2 * sum(bool(_NUMBER_LIKE.fullmatch(cell or "")) for cell in column) > len(column)


def _header_in_data(layer: str) -> Refusal:
    return Refusal(
        tr(
            "The header of layer “{layer}” seems to have been read as data, perhaps because "
            "title rows stand above it. Delete them and load the file again. If the header is "
            "the first row already, load it as CSV with Layer > Add Layer > Add Delimited Text "
            "Layer.",
            layer=layer,
        )
    )


def garbling(layer: str, texts: Iterable[str | None]) -> str:
    """The message for the first text that was wrongly decoded, or an empty one."""
    for text in texts:
        if text and _UNDECODABLE in text and not _CUT_SHORT.fullmatch(text):
            return tr(
                "Layer “{layer}” was read with the wrong text encoding: it holds “{text}”. Choose "
                "the right one (often GBK for Chinese files) under Layer Properties > Source.",
                layer=layer,
                text=text[:60],
            )
    return ""
