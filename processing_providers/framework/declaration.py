"""Everything that QGIS needs to know about one algorithm."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.text import tr

if TYPE_CHECKING:
    from .outputs import Destination, Value
    from .parameters import Parameter

MOST_BYTES = 8 * 1024**3
# What a feature, each of its attributes, and each value sent to the worker take in memory.
_FEATURE_BYTES, _ATTRIBUTE_BYTES, _VALUE_BYTES = 1500, 60, 150


class Group(enum.Enum):
    """In the toolbox's order. The value is the group's id and the name of its icon."""

    WORKFLOWS = "workflows"
    PREPARE = "prepare"
    CLASSIFY = "classify"
    PATTERNS = "patterns"
    EXPLAIN = "explain"
    ZONE = "zone"
    START = "start"

    @property
    def title(self) -> str:
        return {
            Group.WORKFLOWS: tr("Complete workflows"),
            Group.PREPARE: tr("Prepare data"),
            Group.CLASSIFY: tr("Classify"),
            Group.PATTERNS: tr("Measure patterns"),
            Group.EXPLAIN: tr("Explain"),
            Group.ZONE: tr("Zone"),
            Group.START: tr("Getting started"),
        }[self]


@dataclass(frozen=True)
class Limit:
    rows: int
    fields: int = 200
    alternative: str = ""
    """A sentence on what to use for more rows."""

    def check(self, layer: str, rows: int, used_fields: int, all_fields: int) -> None:
        if used_fields > self.fields:
            raise Refusal(
                tr(
                    "{count} fields are chosen, and the limit is {limit}. Choose fewer; “Screen "
                    "predictors” finds those that repeat others.",
                    count=used_fields,
                    limit=self.fields,
                )
            )
        row_bytes = _FEATURE_BYTES + all_fields * _ATTRIBUTE_BYTES + used_fields * _VALUE_BYTES
        limit = min(self.rows, MOST_BYTES // row_bytes)
        if rows > limit:
            raise Refusal(
                tr(
                    "Layer “{layer}” has {rows:,} features or more, and with its fields the limit "
                    "is {limit:,}, to stay within an ordinary computer's memory and time. "
                    "{alternative}",
                    layer=layer,
                    rows=rows,
                    limit=limit,
                    alternative=self.alternative or tr("Select one region at a time."),
                )
            )


@dataclass(frozen=True)
class Declaration:
    name: str
    title: str
    group: Group
    summary: str
    """One sentence."""
    when: str
    """When to use it, in a planner's words."""
    reading: str
    """How to read the result."""
    tags: str
    """Separated by commas."""
    parameters: Sequence[Parameter]
    outputs: Sequence[Destination | Value]
    limit: Limit | None = None
    crs: str = ""
    """Of the outputs, in metres, for an algorithm that has no input layer."""
