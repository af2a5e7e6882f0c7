"""A layer as the worker sees it: every feature, in the layer's order."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..protocol import wire
from ..protocol.errors import Refusal
from ..protocol.text import tr
from ..stats.arrays import Floats, Ints, Objects
from .labels import Label, Labels, parse_labels
from .numbers import Numbers, has_decimal_commas, parse_numbers


class Table:
    def __init__(self, message: Mapping[str, Any]) -> None:
        self.name: str = message["name"]
        self.ids: Ints = message["ids"]
        self.aliases: dict[str, str] = message["aliases"]
        """Every field of the layer, in order, with its alias or an empty one."""
        self.text_fields: list[str] = message["text_fields"]
        self.crs: str = message["crs"]
        self.geometry: str = message["geometry"]
        """One of point, line, polygon and none."""
        self._columns: dict[str, Any] = message["columns"]
        self._wkb = message["wkb"]
        self._decimal_commas = has_decimal_commas(message["first_texts"])

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_located(self) -> bool:
        return self.geometry != "none" and bool(self.crs)

    @cached_property
    def shapes(self) -> Objects:
        """Shapely geometries in the layer's own CRS, with None for an empty one."""
        import shapely

        blobs = np.array([blob or None for blob in wire.split_blobs(self._wkb)], dtype=object)
        shapes: Objects = shapely.from_wkb(blobs, on_invalid="fix")
        shapes[~np.isfinite(shapely.bounds(shapes)).all(axis=1)] = None
        return shapes

    def title(self, field: str) -> str:
        """What legends and reports call the field."""
        return self.aliases[field] or field

    def cells(self, field: str) -> list[Label | None]:
        """The values as they are stored, with None for NULL."""
        column = self._columns[field]
        if isinstance(column, list):
            return column
        return [None if v != v else int(v) if v.is_integer() else v for v in column.tolist()]

    def parse(self, field: str) -> Numbers:
        """The field as numbers, with its unreadable text marked."""
        column = self._columns[field]
        if isinstance(column, list):
            texts = [None if v is None else str(v) for v in column]
            return parse_numbers(texts, field, self._decimal_commas)
        nowhere = np.zeros(len(column), dtype=bool)
        return Numbers(np.where(np.isfinite(column), column, np.nan), nowhere, nowhere)

    def numbers(self, field: str) -> Floats:
        """The field as numbers, with NaN for gaps. Other text is refused."""
        return self.readable(field, self.parse(field))

    def readable(self, field: str, parsed: Numbers) -> Floats:
        if parsed.unreadable.any():
            row = int(parsed.unreadable.argmax())
            raise Refusal(
                tr(
                    "Field “{field}” should hold numbers, but feature {feature} has “{text}” "
                    "(cells like it: {count}). Correct them, or run “Clean outliers” first.",
                    field=field,
                    feature=self.ids[row],
                    text=self._columns[field][row],
                    count=int(parsed.unreadable.sum()),
                )
            )
        return parsed.values

    def labels(self, field: str) -> Labels:
        return parse_labels(self.cells(field))
