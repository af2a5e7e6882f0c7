"""What tables and messages call each village."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..protocol.record import inherited_field
from ..protocol.text import tr
from ..stats.arrays import Ints
from .fields import Field
from .table import Table


@dataclass(frozen=True)
class Villages:
    """Each field is empty where the layer has none."""

    table: Table
    name_field: str
    key_field: str
    group_field: str

    @staticmethod
    def of(table: Table, name: str = "", key: str = "", group: str = "") -> "Villages":
        """A field that is not given is the one that an earlier run used, or else a likely one."""
        name = name or inherited_field(table.records, "name_field") or _likely_name(table)
        key = key or inherited_field(table.records, "key_field")
        return Villages(table, name, key, group or inherited_field(table.records, "group"))

    def describe(self, row: int) -> str:
        """For a message. `row` counts the layer's rows, not a sample's."""
        name, key = (self._texts(field, [row])[0] for field in (self.name_field, self.key_field))
        key = key or tr("feature {id}", id=self.table.ids[row])
        return tr("{name} ({code})", name=name, code=key) if name else key

    def columns(self, rows: Ints | Sequence[int]) -> list[Field]:
        """For a table that lists these rows of the layer."""
        wanted = [
            ("village", tr("Village"), self.name_field),
            ("code", tr("Code"), self.key_field),
            ("group", tr("Township or county"), self.group_field),
        ]
        return [Field(key, title, self._texts(of, rows)) for key, title, of in wanted if of]

    def _texts(self, field: str, rows: Ints | Sequence[int]) -> list[str | None]:
        cells = self.table.cells(field) if field else [None] * len(self.table)
        return [None if cells[row] is None else str(cells[row]) for row in rows]


def _likely_name(table: Table) -> str:
    """The text field with the most varied words."""
    variety = {}
    for field in table.text_fields:
        texts = set(table.frame[field].dropna())
        if "\ufffd" not in "".join([field, *texts]):
            variety[field] = sum(not text[-1:].isdigit() for text in texts)
    best = max(variety, key=variety.__getitem__, default="")
    return best if best and variety[best] > len(table) / 3 else ""
