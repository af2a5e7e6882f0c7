"""The cards of chosen villages as one PDF, for the hand-over pack."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from qgis.PyQt.QtCore import QBuffer
from qgis.PyQt.QtGui import QPdfWriter

from ...settlementlab.protocol.record import RunRecord
from ...settlementlab.protocol.text import tr
from ..layers.reader import ReadLayer
from .content import make_card
from .county import County
from .page import paper_text, print_pages
from .runs import Runs, values_of


def printed_cards(
    layer: ReadLayer,
    records: Sequence[RunRecord],
    rows: Sequence[int],
    title: str,
    group: str,
    namesakes: Mapping[str, Mapping[str, str]],
) -> dict[str, bytes]:
    """By file name. A layer with no run record has no cards."""
    runs = Runs.of_records(records, layer.fields)
    if runs is None or not rows:
        return {}
    runs = replace(runs, group=group if group in runs.titles else runs.group, namesakes=namesakes)
    county = County.of(layer.features, layer.fields, runs)
    villages = (layer.features[row] for row in rows)
    cards = (make_card(runs, values_of(village), county, village.id()) for village in villages)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    print_pages([paper_text(card, {}, (), title) for card in cards], QPdfWriter(buffer))
    return {f"{tr('Village cards')}.pdf": bytes(buffer.data())}
