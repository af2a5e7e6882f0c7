"""A field as one column of a model: numbers, or codes of categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..protocol.errors import Refusal
from ..protocol.text import listed, tr
from ..stats.arrays import Floats
from ..stats.progress import Progress
from ..stats.scaling import is_constant
from .labels import Label, Labels
from .table import Table

MOST_LEVELS = 200


@dataclass(frozen=True)
class Predictor:
    name: str
    levels: tuple[Label, ...] | None = None
    """The labels of a categorical predictor."""
    alias: str = ""

    @property
    def title(self) -> str:
        return self.alias or self.name


def read_predictor(
    table: Table, name: str, named_categorical: bool, categories: bool
) -> tuple[Predictor, Floats]:
    if not named_categorical:
        parsed = table.parse(name)
        if not np.isnan(parsed.values).all():
            return Predictor(name, None, table.aliases[name]), table.readable(name, parsed)
        if not parsed.unreadable.any():
            raise _empty(name)
        if not categories:
            raise Refusal(
                tr(
                    "Field “{field}” holds text such as “{text}”, and this analysis needs "
                    "numbers. Leave it out, or make a 0/1 field for each of its values.",
                    field=name,
                    text=table.cells(name)[parsed.unreadable.argmax()],
                )
            )
    labels = table.labels(name)
    if not labels.levels:
        raise _empty(name)
    if len(labels.levels) > min(MOST_LEVELS, max(len(table) // 2, 2)):
        raise Refusal(
            tr(
                "Field “{field}” has {count} different values, too many for a category. "
                "If it is a name or an identifier, leave it out.",
                field=name,
                count=len(labels.levels),
            )
        )
    return Predictor(name, labels.levels, table.aliases[name]), as_column(labels)


def check_some_vary(X: Floats, names: Sequence[str], progress: Progress) -> None:
    """For learners, which cope with a constant predictor but need one that is not."""
    constant = [name for name, flat in zip(names, is_constant(X), strict=True) if flat]
    if len(constant) == len(names):
        raise Refusal(
            tr(
                "Every predictor is constant ({fields}). Choose fields that vary.",
                fields=listed(constant),
            )
        )
    for name in constant:
        progress.warn(tr("Field “{field}” is constant, and contributes nothing.", field=name))


def as_column(labels: Labels) -> Floats:
    return np.where(labels.codes < 0, np.nan, labels.codes)


def _empty(name: str) -> Refusal:
    return Refusal(tr("Field “{field}” has no values. Fill it in, or leave it out.", field=name))
