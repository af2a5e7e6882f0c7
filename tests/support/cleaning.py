"""Cleaning real figures, one department of Occitanie at a time."""

from functools import cache

import geopandas
import numpy as np

from settlementlab.data.table import Table
from settlementlab.stats.progress import SILENT
from settlementlab.tools.cleanoutliers.cleaning import Method
from settlementlab.tools.cleanoutliers.outliers import far_outside
from settlementlab.tools.cleanoutliers.run import clean_fields

from . import data_path


@cache
def _departments():
    frame = geopandas.read_file(data_path("occitanie_communes.gpkg"), ignore_geometry=True)
    return [part.select_dtypes("number").astype(float) for _, part in frame.groupby("dept")]


def _clean(frame):
    return clean_fields(
        Table.of_frame(frame, "communes"), dict.fromkeys(frame), Method.FLAG, SILENT
    )


def true_values_lost():
    """The values checked, those blanked, and those that distance alone would blank."""
    cells = lost = far = 0
    for frame in _departments():
        cells += frame.count().sum()
        lost += sum(field.blanked.sum() for field in _clean(frame))
        far += sum(far_outside(frame[name].to_numpy()).sum() for name in frame)
    return cells, lost, far


def slips_caught(rounds, factors=(10, 100, 0.1, 0.01)):
    """The slips that distance alone would blank, and how many of them are caught, and blanked."""
    rng, counts = np.random.default_rng(1), np.zeros(3, dtype=int)
    for frame in _departments():
        amounts = [name for name in frame if frame[name].nunique() > 11]
        for factor in factors * rounds:
            spoiled = frame[amounts].copy()
            rows = [rng.choice(np.flatnonzero(frame[name].abs() > 0)) for name in amounts]
            for column, row in enumerate(rows):
                spoiled.iloc[row, column] *= factor
            for field, row in zip(_clean(spoiled), rows, strict=True):
                if far_outside(spoiled[field.name].to_numpy())[row]:
                    counts += [1, field.blanked[row] or field.flagged[row], field.blanked[row]]
    return counts
