"""What a task gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..protocol.text import tr
from ..stats.arrays import Floats, Objects
from ..stats.explanation import Explanation

if TYPE_CHECKING:
    from ..data.sample import Sample
    from ..report.document import Report
    from ..report.styles import Style

Values = np.ndarray | Sequence[Any]


@dataclass(frozen=True, eq=False)
class Field:
    """A column of results. Its type follows its values; None, NaN and infinity become NULL."""

    name: str
    """Before any prefix, suffix or shortening."""
    alias: str
    values: Values


@dataclass(frozen=True)
class FieldList:
    """An output that lists fields, under the names that they end up with."""

    fields: Sequence[Field | str]
    """Result fields, or the names of input fields."""


@dataclass(frozen=True)
class Sheet:
    """A table of its own, or with `shapes` (in ground metres) a layer of its own."""

    fields: Sequence[Field]
    shapes: Objects | None = None
    style: "Style | None" = None

    def titled(self, titles: Sequence[str]) -> "Sheet":
        """For a report: with these in place of the field names in the first column."""
        return replace(self, fields=[replace(self.fields[0], values=titles), *self.fields[1:]])


@dataclass(frozen=True)
class Raster:
    """Square cells in ground metres. Row 0 of each band is the northernmost; NaN is no data."""

    bands: Mapping[str, Floats]
    west: float
    north: float
    cell: float
    signed: bool = False
    palette: Sequence[str] = ()
    """In place of the usual colours for amounts or signed values."""


@dataclass(frozen=True)
class Model:
    """What `applymodel` hands to `apply` in the task module of the algorithm that saved it."""

    state: Mapping[str, Any]
    """JSON values, arrays and bytes."""
    located: bool = False
    """Whether it needs coordinates. They then come in the plane that it was trained in."""
    gaps: bool = False
    """Whether it can predict for a feature with gaps."""


@dataclass(frozen=True)
class Result:
    report: Callable[[], "Report"] | None = None
    """Called only when a report is wanted."""
    sample: "Sample | None" = None
    """The rows that `fields`, `replaced` and `notes` follow. None means all, in layer order."""
    fields: Sequence[Field] = ()
    replaced: Sequence[Field] = ()
    """New values for input fields, under those fields' names."""
    notes: Values = ()
    style: "Style | None" = None
    views: Sequence["Style"] = ()
    """Further maps of OUTPUT, such as one for each predictor."""
    values: Mapping[str, float | int | str | FieldList | None] = field(default_factory=dict)
    sheets: Mapping[str, Sheet] = field(default_factory=dict)
    rasters: Mapping[str, Raster] = field(default_factory=dict)
    model: Callable[[], Model] | None = None
    """Called only when a model file is wanted."""


def shap_fields(sample: "Sample", explanation: Explanation) -> list[Field]:
    """`shap_<field>` for each predictor."""
    return [
        Field(
            f"shap_{predictor.name}", tr("Contribution of {field}", field=predictor.title), values
        )
        for predictor, values in zip(sample.predictors, explanation.values.T, strict=True)
    ]
