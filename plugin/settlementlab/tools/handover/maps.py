"""The pack's maps: the layer's own styles, with townships and boundaries over them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ...data.fields import Field
from ...data.ground import centres
from ...protocol.record import RunRecord
from ...protocol.text import tr
from ...report import charts
from ...report.document import Chart
from ...report.maps import draw_map
from ...report.sheet import Sheet
from ...stats.arrays import Objects
from ...stats.outlines import zone_outlines
from .results import Results


@dataclass(frozen=True)
class Maps:
    """For a layer that is located."""

    results: Results
    boundaries: Objects | None

    @property
    def _shapes(self) -> Objects:
        return self.results.job.shapes

    @cached_property
    def townships(self) -> Sheet | None:
        """Among points, a township is the land that is nearest to its villages."""
        if self.results.townships is None:
            return None
        xy = centres(self._shapes)
        placed = np.isfinite(xy[:, 0])
        names = self.results.townships[placed].cat.remove_unused_categories()
        polygons = self._shapes[placed] if self.results.table.geometry == "polygon" else None
        outlines = zone_outlines(names.cat.codes.to_numpy(dtype=int) + 1, xy[placed], polygons)
        drawn = ~shapely.is_empty(outlines)
        label = Field("group", tr("Township or county"), np.asarray(names.cat.categories)[drawn])
        return Sheet.of([label], outlines[drawn])

    def chart(self, run: RunRecord) -> Chart | None:
        style = self.results.main_style(run)
        if style is None:
            return None
        borders, names, caption = self.boundaries, [], style.title
        if borders is None and self.townships:
            borders, names = self.townships.shapes, self.townships["group"].tolist()
            if self.results.table.geometry != "polygon":
                caption = tr(
                    "{map}. Borders are approximate, drawn from the villages.", map=caption
                )
        return charts.chart(draw_map(self._shapes, style, borders=borders, names=names), caption)

    def atlas_layer(self, run: RunRecord) -> Sheet | None:
        """The villages with their names and one result, for QGIS to print."""
        style = self.results.main_style(run)
        if style is None:
            return None
        results, villages = self.results, self.results.job.villages
        labelled = villages.name_field or villages.key_field
        blank = [None] * len(results.table)
        mapped = replace(style.field, name="value")
        marks = {
            name: replace(mark, field=replace(mark.field, name=name))
            for name, mark in (("faded", style.faded), ("flagged", style.flagged))
            if mark
        }
        fields = [
            Field("village", tr("Village"), results.table.cells(labelled) if labelled else blank),
            Field(
                "group",
                tr("Township or county"),
                blank if results.townships is None else list(results.townships),
            ),
            mapped,
            *(mark.field for mark in marks.values()),
        ]
        style = replace(style, field=mapped, faded=marks.get("faded"), flagged=marks.get("flagged"))
        return Sheet.of(fields, self._shapes, style)
