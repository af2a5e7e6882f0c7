"""Runs any algorithm of the provider on one small synthetic county, and compares its results.

An algorithm is called by its declared parameters, so a new one is covered with no entry here.
"""

import importlib
import pkgutil
import tempfile
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pytest

from . import ROOT
from .in_qgis import ORIGIN, Log, cells, make_layer, open_layer, refusal, run

SIDE, SPACING = 8, 2000.0
COUNT = SIDE * SIDE
ONE_SMALL_FOREST = {"TREES": 30, "MAX_DEPTH": 4, "MIN_LEAF": 2, "FEATURE_SHARE": 0.5}


@dataclass
class Villages:
    columns: dict
    xy: np.ndarray

    def take(self, rows):
        columns = {name: [values[row] for row in rows] for name, values in self.columns.items()}
        return Villages(columns, self.xy[list(rows)])

    def changed(self, **columns):
        return Villages({**self.columns, **{k: list(v) for k, v in columns.items()}}, self.xy)

    def layer(self, **options):
        placed = {} if "wkt" in options else {"xy": self.xy}
        return make_layer(self.columns, **{**placed, **options})


def county():
    """Jittered off their grid, so that no two distances tie. The first column is the key."""
    rng = np.random.default_rng(7)
    grid = np.stack(np.meshgrid(range(SIDE), range(SIDE)), axis=-1).reshape(-1, 2) - (SIDE - 1) / 2
    xy = (grid + rng.uniform(-0.3, 0.3, grid.shape)) * SPACING
    a, b, c = (rng.normal(mean, 8, COUNT).round(2) for mean in (50, 1500, 40))
    y = (0.8 * a - 0.5 * (b - 1500) + xy[:, 0] / 900 + rng.normal(0, 3, COUNT)).round(2)
    kinds = np.array(["Core", "Fringe", "搬迁"])[np.searchsorted(np.quantile(y, [0.35, 0.7]), y)]
    columns = {
        "code": [f"v{row}" for row in range(COUNT)],
        "a": a,
        "b": b,
        "c": c,
        "y": y,
        "kind": kinds,
        "town": [f"Town {row // SIDE}" for row in range(COUNT)],
    }
    return Villages({name: np.asarray(values).tolist() for name, values in columns.items()}, xy)


def squares(shrink=0.0):
    """The corners of the county's grid cells, as closed rings."""
    unit = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * (SPACING / 2 - shrink)
    grid = np.stack(np.meshgrid(range(SIDE), range(SIDE)), axis=-1).reshape(-1, 2)
    return [ORIGIN + middle * SPACING + unit for middle in grid]


def ring(points, extra=""):
    return "(" + ",".join(f"{x} {y}{extra}" for x, y in points) + ")"


@cache
def _saved_model():
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name) / "forest.slmodel"
    SUBJECTS["forestshap"].run(county().layer(), MODEL=path)
    return folder, path


@dataclass
class Subject:
    name: str
    light: dict = field(default_factory=dict)
    """Settings that keep a run short."""
    leaves_empty: str = ""
    labels: bool = False
    takes_gaps: bool = False
    fixed_fields: dict = field(default_factory=dict)
    """Fields that it finds by itself: their names here, and the names that it looks for."""
    needs: object = dict

    @cached_property
    def declaration(self):
        return importlib.import_module(f"settlement_lab.processing_providers.{self.name}").declare()

    @cached_property
    def declared(self):
        return {
            part.name: part for part in (*self.declaration.parameters, *self.declaration.outputs)
        }

    @property
    def located(self):
        shapes = getattr(self.declaration.parameters[0], "shapes", None)
        return shapes is None or shapes != "any"

    @property
    def per_feature(self):
        """Whether OUTPUT is the input with results, and not a table of its own."""
        return "code" in baseline(self.name).fields

    @property
    def chosen(self):
        """Its field parameters."""
        chosen = {"PREDICTORS": ["a", "b", "c"], "FIELDS": ["a", "b", "c"], "GROUP": "town"}
        chosen.pop(self.leaves_empty, None)
        if "TARGET" in self.declared and not self.declared["TARGET"].optional:
            chosen["TARGET"] = "kind" if self.labels else "y"
        return {name: value for name, value in chosen.items() if name in self.declared}

    @property
    def numbers(self):
        """The number fields that it reads."""
        named = [n for v in self.chosen.values() for n in (v if isinstance(v, list) else [v])]
        return [name for name in "abcy" if name in (*named, *self.fixed_fields)]

    def layer(self, villages, **options):
        columns = {self.fixed_fields.get(k, k): v for k, v in villages.columns.items()}
        return Villages(columns, villages.xy).layer(**options)

    def parameters(self, layer, **changes):
        source = {"INPUT": layer} if "INPUT" in self.declared else {"LAYERS": [layer]}
        return {**source, **self.chosen, **self.light, **self.needs(), **changes}

    def run(self, layer, context=None, **changes):
        log = Log()
        results = run(self.name, log, context, **self.parameters(layer, **changes))
        return Outcome(self, results, log)

    def refusal(self, layer, **changes):
        layer = str(layer) if isinstance(layer, Path) else layer
        return refusal(self.name, **self.parameters(layer, **changes))


class Outcome:
    def __init__(self, subject, results, log):
        self.results, self.log = results, log
        self.layer = open_layer(results["OUTPUT"])
        self.fields = self.layer.fields().names()
        given = {"fid", "fid_", "note", *county().columns, *subject.fixed_fields.values()}
        if subject.name == "cleanoutliers":
            given -= set(subject.numbers)
        self.result_fields = [name for name in self.fields if name not in given]
        self.numbers = {k: v for k, v in results.items() if isinstance(v, (int, float))}

    def column(self, name):
        """By village code, or for a table of its own by row number."""
        values = cells(self.layer, name)
        keys = cells(self.layer, "code") if "code" in self.fields else range(len(values))
        return dict(zip(keys, values, strict=True))

    def note(self, code):
        return self.column("note")[code] or ""


@cache
def baseline(name, polygons=False):
    shapes = {"wkt": [f"POLYGON({ring(corners)})" for corners in squares()]} if polygons else {}
    return SUBJECTS[name].run(SUBJECTS[name].layer(county(), **shapes))


def assert_same(outcome, expected, tolerance=1e-7, fields=None, text=True):
    """Each expected result is matched, within `tolerance` of its field's largest value."""
    assert expected.result_fields
    for name in expected.result_fields:
        wanted, found = expected.column(name), outcome.column((fields or {}).get(name, name))
        wanted, found = list(wanted.values()), [found[key] for key in wanted]
        if any(isinstance(value, str) for value in wanted):
            assert not text or found == wanted, name
        else:
            wanted, found = np.array(wanted, dtype=float), np.array(found, dtype=float)
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(found, wanted, 0, tolerance * scale + 1e-12, err_msg=name)


def assert_complete(outcome, expected, but=()):
    """Every result that the clean county gets is there too, and they are not all one value."""
    assert None not in [outcome.results[name] for name in expected.numbers]
    full = [name for name in expected.result_fields if None not in expected.column(name).values()]
    columns = {
        name: set(outcome.column(name).values())
        for name in full
        if name in outcome.fields and name not in but
    }
    assert [name for name, values in columns.items() if None in values] == []
    assert outcome.layer.featureCount() == 1 or any(len(v) > 1 for v in columns.values())


def _towns():
    return {"CITIES": make_layer({"rank": [1, 2]}, xy=[[-3000, 500], [9000, 4000]], name="towns")}


_PARTICULARS = {
    "applymodel": {
        "takes_gaps": True,
        "fixed_fields": {name: name for name in "abc"},
        "needs": lambda: {"MODEL": _saved_model()[1]},
    },
    "classifysettlements": {"labels": True, "takes_gaps": True, "light": {"FOLD_COUNT": 3}},
    "cleanoutliers": {"takes_gaps": True},
    "comparemodels": {"fixed_fields": {"a": "predicted", "c": "residual"}},
    "deriveindicators": {"needs": _towns, "leaves_empty": "FIELDS"},
    # With a GROUP it would need no location.
    "forestshap": {
        "takes_gaps": True,
        "leaves_empty": "GROUP",
        "light": {**ONE_SMALL_FOREST, "BOOTSTRAPS": 2},
    },
    "groupanalysis": {"takes_gaps": True},
    "gwxgboost": {"takes_gaps": True, "light": {"BANDWIDTH": 20, "MAX_DEPTH": 2, "TREES": 20}},
    "redcap": {"light": {"ZONES": 4}},
    "spatialvalidation": {"takes_gaps": True, "light": {**ONE_SMALL_FOREST, "REPEATS": 1}},
    "summarizeclasses": {"labels": True},
}


def _subjects():
    """What the provider loads: each module with a declaration, here if it takes a layer."""
    for found in pkgutil.iter_modules([str(ROOT / "processing_providers")]):
        subject = Subject(found.name, **_PARTICULARS.get(found.name, {}))
        module = importlib.import_module(f"settlement_lab.processing_providers.{found.name}")
        if hasattr(module, "declare") and {"INPUT", "LAYERS"} & set(subject.declared):
            yield subject


SUBJECTS = {subject.name: subject for subject in _subjects()}
# Quick algorithms through which `make test` reaches every path of the reader and the writer.
_ALWAYS = ("entropyindex", "summarizeclasses", "redcap", "spatialregression", "gwr", "lookde")


def each(applies=lambda subject: True, *, always=False):
    """Runs a test for each algorithm that it applies to: in `make test`, for one or for all."""
    names = [name for name, subject in SUBJECTS.items() if applies(subject)]
    first = next((name for name in _ALWAYS if name in names), names[0])
    return pytest.mark.parametrize(
        "subject",
        [
            pytest.param(
                SUBJECTS[name], id=name, marks=() if always or name == first else pytest.mark.matrix
            )
            for name in names
        ],
    )


def reads_numbers(subject):
    return bool(subject.numbers)


def is_located(subject):
    return subject.located


def has(*parameters):
    return lambda subject: all(name in subject.declared for name in parameters)


def named(*names):
    return lambda subject: subject.name in names
