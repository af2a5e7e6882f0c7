"""Progress and log messages, sent from wherever the work is done."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")


def _ignore(kind: str, value: float | str) -> None:
    pass


@dataclass(frozen=True)
class Progress:
    """One stretch of the progress bar. `Progress()` reports to nobody."""

    send: Callable[[str, float | str], None] = _ignore
    start: float = 0.0
    end: float = 1.0

    def reach(self, fraction: float) -> None:
        self.send("progress", self._at(fraction))

    def part(self, start: float, end: float, stage: str = "") -> "Progress":
        """The stretch between two fractions of this one, announced as `stage`."""
        self.reach(start)
        if stage:
            self.send("stage", stage)
        return replace(self, start=self._at(start), end=self._at(end))

    def each(self, items: Collection[T]) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            self.reach(done / len(items))

    def log(self, message: str) -> None:
        """State an automatic choice. It appears in the log and in the report."""
        self.send("log", message)

    def warn(self, message: str) -> None:
        self.send("warning", message)

    def _at(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


SILENT = Progress()
