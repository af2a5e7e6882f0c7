"""All villages of a layer, read in the background: their names, and the values to compare with."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsTask,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ...settlementlab.protocol.text import tr
from .runs import Runs, code_text, plain, shown

QUIETLY = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt | QgsTask.Flag.Hidden
_NUMBER = re.compile(r"(-?\d+(?:\.\d+|,\d\d?)?) ?([^\d.,]{0,3})")


@dataclass(frozen=True)
class Column:
    """Numbers with NaN for a gap; for a category, positions in `labels`."""

    values: np.ndarray
    labels: Sequence[str] = ()

    @staticmethod
    def of(cells: Sequence[Any], is_category: bool) -> Column:
        numbers = None if is_category else _numbers(cells)
        if numbers is not None:
            return Column(numbers)
        texts = [code_text(cell) for cell in cells]
        labels = sorted(set(texts) - {""})
        position = {label: float(place) for place, label in enumerate(labels)}
        return Column(np.array([position.get(text, np.nan) for text in texts]), labels)

    @property
    def is_yes_no(self) -> bool:
        known = self.values[np.isfinite(self.values)]
        return not self.labels and bool(((known == 0) | (known == 1)).all())

    def usual(self, among: Any = slice(None)) -> str:
        """The median, the share of yes, or the commonest category."""
        values = self.values[among]
        known = values[np.isfinite(values)]
        if not len(known):
            return shown(None)
        if self.labels:
            return self.labels[int(np.bincount(known.astype(int)).argmax())]
        return f"{known.mean():.0%}" if self.is_yes_no else shown(float(np.median(known)))


@dataclass(frozen=True)
class County:
    rows: Mapping[int, int]
    """The row of each feature id."""
    names: Mapping[str, int]
    """The feature id for each text that the search offers."""
    townships: np.ndarray
    columns: Mapping[str, Column]
    usual: Mapping[str, str]

    @staticmethod
    def of(features: Iterable[QgsFeature], fields: QgsFields, runs: Runs) -> County:
        places = {field: fields.indexOf(field) for field in runs.needed}
        ids, cells = [], {field: list[Any]() for field in places}
        for feature in features:
            ids.append(feature.id())
            for field, place in places.items():
                cells[field].append(plain(feature.attribute(place)))
        names, groups, keys = (
            list(map(code_text, cells.get(f, [None] * len(ids))))
            for f in (runs.name, runs.group, runs.key)
        )
        townships = list(map(runs.township, names, groups, keys))
        texts, seen = {}, Counter[str]()
        for number, *parts in zip(ids, names, townships, keys):
            text = " · ".join(filter(None, parts)) or str(number)
            seen[text] += 1
            texts[text if seen[text] == 1 else f"{text} ({seen[text]})"] = number
        columns = {
            field: Column.of(cells[field], field in runs.categorical) for field in runs.compared
        }
        return County(
            rows={number: row for row, number in enumerate(ids)},
            names=texts,
            townships=Column.of(townships, True).values,
            columns=columns,
            usual={field: column.usual() for field, column in columns.items()},
        )


class Reading(QgsTask):
    county: County | None = None

    def __init__(self, layer: QgsVectorLayer, runs: Runs) -> None:
        super().__init__(tr("Village card"), QUIETLY)
        self._runs, self._fields = runs, layer.fields()
        self._source = QgsVectorLayerFeatureSource(layer)

    def run(self) -> bool:
        self.county = County.of(self._features(), self._fields, self._runs)
        return not self.isCanceled()

    def _features(self) -> Iterator[QgsFeature]:
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        request.setSubsetOfAttributes(self._runs.needed, self._fields)
        features, feature = self._source.getFeatures(request), QgsFeature()
        while features.nextFeature(feature) and not self.isCanceled():
            yield feature
        features.close()


def _numbers(cells: Sequence[Any]) -> np.ndarray | None:
    """None unless most cells are numbers. As text, they count in their commonest unit only."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    matches = {
        text: _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).strip()) for text in texts
    }
    units = Counter(found[2] for found in map(matches.get, cells) if found)
    fitting = {"", "%", *(unit for unit, _ in units.most_common(1))}
    read = {t: float(m[1].replace(",", ".")) for t, m in matches.items() if m and m[2] in fitting}
    numbers = np.array([read.get(cell) if isinstance(cell, str) else cell for cell in cells], float)
    return numbers if 2 * np.isfinite(numbers).sum() >= len(cells) - cells.count(None) else None
