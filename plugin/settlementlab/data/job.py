"""One run of an algorithm, as its task receives it."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..protocol.errors import Refusal
from ..stats.arrays import Objects
from ..stats.progress import Progress
from .table import Table

if TYPE_CHECKING:
    from .ground import Ground


class Job:
    def __init__(self, message: Mapping[str, Any], progress: Progress) -> None:
        self.progress = progress
        self.algorithm: str = message["algorithm"]
        self.title: str = message["title"]
        self.locale: str = message["locale"]
        self.settings: list[list[str]] = message["settings"]
        """The label, name and value of each parameter, for the report."""
        self.versions: dict[str, str] = message["versions"]
        self._crs: str = message["crs"]
        self._destinations: dict[str, str] = message["destinations"]
        self._values = {name: _revive(value) for name, value in message["values"].items()}

    def __getitem__(self, parameter: str) -> Any:
        """A parameter's value. A layer is a `Table`, and an optional value left out is None."""
        return self._values[parameter]

    def get(self, parameter: str, default: Any = None) -> Any:
        """The value of a parameter that the algorithm may not have."""
        return self._values.get(parameter, default)

    def wants(self, destination: str) -> bool:
        return destination in self._destinations

    def file_format(self, destination: str) -> str:
        """The destination's extension in lower case, such as `.shp`, if it has one."""
        return self._destinations.get(destination, "")

    @property
    def tables(self) -> list[Table]:
        values = [v if isinstance(v, list) else [v] for v in self._values.values()]
        return [item for items in values for item in items if isinstance(item, Table)]

    @cached_property
    def input(self) -> Table:
        """The first layer given."""
        return self.tables[0]

    @cached_property
    def ground(self) -> "Ground":
        from .ground import Ground, choose_ground

        return Ground(self._crs, 1.0) if self._crs else choose_ground(self.input, self.progress)

    @cached_property
    def shapes(self) -> Objects:
        """Every geometry of the input in ground metres, with None for an empty one."""
        return self.ground.shapes(self.input)

    def allow_missing_crs(self) -> None:
        """For a method that needs no distance: a layer with no CRS keeps its own coordinates."""
        from .ground import Ground

        if not self.input.crs:
            self.ground = Ground("", 1.0)

    def use_centred_plane(self) -> None:
        """The same plane in any CRS, for trees: a hair's change of distance can move a split."""
        from .ground import choose_ground

        self.ground = choose_ground(self.input, self.progress, prefer_own=False)

    def drawable_shapes(self) -> tuple[Objects, bool]:
        """The input's geometries for a map, and whether they are in metres. A map needs no CRS."""
        try:
            return self.shapes, bool(self.ground.crs)
        except Refusal:
            return self.input.shapes, False


def _revive(value: Any) -> Any:
    if isinstance(value, list):
        return [_revive(item) for item in value]
    return Table(value["table"]) if isinstance(value, dict) and "table" in value else value
