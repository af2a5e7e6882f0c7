"""A task's result as the message that QGIS writes out."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ..data.job import Job
from ..data.model_file import pack_model
from ..data.naming import Names, name_fields
from ..protocol import wire
from ..protocol.text import tr
from ..report import colours
from ..report.document import Caution
from ..report.styles import Mark, Style
from ..tools.result import Field, FieldList, Raster, Result, Sheet, Values
from .report_file import report_page

NOTE = "note"


def build_reply(job: Job, result: Result, log: Sequence[str | Caution]) -> dict[str, Any]:
    reply: dict[str, Any] = {"files": {}}
    names = name_fields({}, [], prefix="", shapefile=False)
    if job.wants("OUTPUT") and "OUTPUT" not in result.sheets:
        names, reply["features"] = _features(job, result)
    renamed = dict(names.changed)
    reply["sheets"] = {}
    for key, sheet in result.sheets.items():
        if job.wants(key):
            sheet_names, reply["sheets"][key] = _sheet(job, key, sheet)
            renamed.update(sheet_names.changed)
    reply["renamed"] = renamed
    reply["rasters"] = {k: _raster(job, r) for k, r in result.rasters.items() if job.wants(k)}
    reply["values"] = {key: _value(value, names) for key, value in result.values.items()}

    if result.model and result.sample and job.wants("MODEL"):
        reply["files"]["MODEL"] = pack_model(job, result.sample, result.model())
    if result.report and job.wants("REPORT"):
        job.progress.send("stage", tr("Drawing the report"))
        reply["files"]["REPORT"] = report_page(job, result, result.report(), log, renamed).encode()
    return reply


def _value(value: Any, names: Names) -> Any:
    if isinstance(value, FieldList):
        # With OUTPUT a table of its own, input fields keep their names.
        listed = [names.of(f) if names.inputs else str(f) for f in value.fields]
        return ";".join(listed)
    return None if isinstance(value, float | np.floating) and not np.isfinite(value) else value


def _features(job: Job, result: Result) -> tuple[Names, dict[str, Any]]:
    table = job.input
    rows = result.sample.rows if result.sample else np.arange(len(table))
    notes = result.sample.notes.copy() if result.sample else np.full(len(table), "", dtype=object)
    if len(result.notes):
        notes[rows] = result.notes
    earlier = next((name for name in table.text_fields if name.casefold() == NOTE), None)
    signed = [tr("{step}: {note}", step=job.title, note=note) if note else None for note in notes]
    note = Field(earlier or NOTE, tr("Note"), signed)

    shapefile = job.file_format("OUTPUT") == ".shp"
    # The note is one field for a whole chain, so it takes no prefix or suffix of this run's.
    note_name = earlier or name_fields(table.aliases, [note], prefix="", shapefile=False).of(note)
    existing = {**table.aliases, note_name: table.aliases.get(note_name, note.alias)}
    names = name_fields(
        existing, result.fields, prefix=job.get("PREFIX") or "", shapefile=shapefile
    )

    def spread(values: Values) -> dict[str, Any]:
        return _column(values, rows, len(table))

    added = [
        {"name": names.of(field), "alias": names.aliases[field], **spread(field.values)}
        for field in result.fields
    ]
    notes_column = {"type": "text", "values": signed}
    replaced = {field.name: spread(field.values) for field in result.replaced}
    if earlier:
        replaced[earlier] = {**notes_column, "append": True}
    else:
        added.append({"name": names.of(note_name), "alias": note.alias, **notes_column})
    return names, {
        "input_names": [names.of(name) for name in table.aliases],
        "replaced": replaced,
        "columns": added,
        "styles": [
            _style(style, names, len(table)) for style in (result.style, *result.views) if style
        ],
    }


def _sheet(job: Job, key: str, sheet: Sheet) -> tuple[Names, dict[str, Any]]:
    names = name_fields({}, sheet.fields, prefix="", shapefile=job.file_format(key) == ".shp")
    count = len(sheet.fields[0].values)
    message: dict[str, Any] = {
        "columns": [
            {
                "name": names.of(field),
                "alias": names.aliases[field],
                **_column(field.values, np.arange(count), count),
            }
            for field in sheet.fields
        ],
        "styles": [_style(sheet.style, names, count)] if sheet.style else [],
    }
    if sheet.shapes is not None:
        import shapely

        message["crs"] = job.input.crs if job.tables else job.ground.crs
        shapes = job.ground.restore(np.asarray(sheet.shapes, dtype=object), message["crs"])
        message["dimension"] = shapely.get_dimensions(shapes).max(initial=0)
        message["wkb"] = wire.join_blobs([blob or b"" for blob in shapely.to_wkb(shapes)])
    return names, message


def _column(values: Values, rows: np.ndarray, count: int) -> dict[str, Any]:
    """The values at their rows among `count`: text with None, or numbers with NaN, for NULL."""
    if len(values) != len(rows):
        raise ValueError(f"A field has {len(values)} values for {len(rows)} rows")
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        kind = "real" if values.dtype.kind == "f" else "integer"
    else:
        values = [None if value is None or value != value else value for value in values]
        present = [value for value in values if value is not None]
        if not present or any(isinstance(value, str) for value in present):
            texts = np.full(count, None, dtype=object)
            texts[rows] = [None if value is None else str(value) for value in values]
            return {"type": "text", "values": texts}
        whole = all(isinstance(value, int | np.integer | np.bool_) for value in present)
        kind = "integer" if whole else "real"
    numbers = np.full(count, np.nan)
    numbers[rows] = np.asarray(values, dtype=float)
    return {"type": kind, "values": np.where(np.isfinite(numbers), numbers, np.nan)}


def _style(style: Style, names: Names, count: int) -> dict[str, Any]:
    def mark(marked: Mark | None) -> dict[str, Any] | None:
        if marked is None:
            return None
        return {"field": names.of(marked.field), "value": marked.value, "label": marked.label}

    missing = {"label": style.missing or tr("No result"), "colour": colours.MISSING}
    return {
        "title": style.title,
        "field": names.of(style.field),
        "classes": [asdict(entry) for entry in style.classes],
        "missing": missing if (style.positions() >= 0).sum() < count else None,
        "faded": mark(style.faded),
        "fading": {"percent": 100 * colours.FADED_OPACITY, "swatch": colours.FADED_SWATCH},
        "flagged": mark(style.flagged),
        "label": names.of(style.label) if style.label else None,
        "tip": [[names.of(field), field.alias] for field in style.tip],
    }


def _raster(job: Job, raster: Raster) -> dict[str, Any]:
    unit = job.ground.metres_per_unit
    return {
        "names": list(raster.bands),
        "bands": [np.asarray(band, dtype=np.float32) for band in raster.bands.values()],
        "west": raster.west / unit,
        "north": raster.north / unit,
        "cell": raster.cell / unit,
        "crs": job.ground.crs,
        "signed": raster.signed,
        "colours": raster.palette or (colours.DIVERGING if raster.signed else colours.SEQUENTIAL),
    }
