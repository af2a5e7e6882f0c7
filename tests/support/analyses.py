"""Reads what the Python API gives back."""

from settlementlab.protocol import record
from settlementlab.report.document import Grid


def finding(analysis):
    """The opening sentences of the report."""
    return repr(analysis.report)


def styles(analysis):
    """The layer's maps by field, from its run record."""
    runs = record.load_records(analysis.layer.attrs[record.KEY], list(analysis.layer))
    return {style["field"]: style for style in runs[-1].styles}


def grids(analysis):
    sections = analysis.report.report.sections
    return [block for section in sections for block in section.blocks if isinstance(block, Grid)]
