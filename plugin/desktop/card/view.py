"""The card's widgets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from html import escape

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QStringListModel, Qt, pyqtSignal
from qgis.PyQt.QtGui import QFont
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QCompleter,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSplitter,
    QTableWidget,
    QTableWidgetItem,
    QTextBrowser,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from ...settlementlab.protocol.text import tr
from .content import Card
from .page import card_text, indicator_caption, indicator_header

_TOWNSHIP, _WHAT_IF = 2, 4


class CardView(QWidget):
    changed = pyqtSignal()
    """The user has typed a value to try."""

    def __init__(self) -> None:
        super().__init__()
        bar, icon = QToolBar(), QgsApplication.getThemeIcon
        self.pick = bar.addAction(icon("/mActionIdentify.svg"), tr("Pick a village on the map"))
        self.pick.setCheckable(True)
        self.search = QLineEdit()
        self.search.setPlaceholderText(tr("Search by name or code"))
        self.names = QStringListModel(self)
        completer = QCompleter(self.names, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.search.setCompleter(completer)
        bar.addWidget(self.search)
        self.print = bar.addAction(icon("/mActionFilePrint.svg"), tr("Print the card…"))
        self.save = bar.addAction(icon("/mActionSaveAsPDF.svg"), tr("Save the card as PDF…"))

        self.text = QTextBrowser()
        self.table = QTableWidget(0, _WHAT_IF + 1)
        self.table.setHorizontalHeaderLabels(indicator_header())
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.setWordWrap(False)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column in (_TOWNSHIP, _TOWNSHIP + 1):
            self.table.horizontalHeaderItem(column).setToolTip(indicator_caption())
        self.table.itemChanged.connect(self.changed)
        self.table.itemClicked.connect(self._edit)
        self.outcome = QLabel()
        self.outcome.setWordWrap(True)
        self.outcome.setTextFormat(Qt.TextFormat.PlainText)
        self.outcome.setMargin(4)

        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.text)
        splitter.addWidget(self.table)
        splitter.setSizes([700, 300])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(bar)
        layout.addWidget(splitter, 1)
        layout.addWidget(self.outcome)
        self._fields: list[str] = []

    def tell(self, message: str) -> None:
        """In place of a card."""
        self.text.setHtml(f"<p>{escape(message)}</p>")
        self._offer(card=False, table=False)

    def fill(self, card: Card, changeable: Collection[str]) -> None:
        self.text.setHtml(card_text(card))
        self._fields = [indicator.field for indicator in card.indicators]
        self.table.blockSignals(True)
        self.table.setRowCount(0)
        self.table.setRowCount(len(card.indicators))
        for row, indicator in enumerate(card.indicators):
            texts = [indicator.title, indicator.own, indicator.township, indicator.county, ""]
            for column, text in enumerate(texts):
                is_open = column == _WHAT_IF and indicator.field in changeable
                self.table.setItem(row, column, _cell(text, column, is_open))
        self.table.blockSignals(False)
        self.table.setColumnHidden(_TOWNSHIP, not card.has_township)
        self.table.setColumnHidden(_WHAT_IF, not changeable)
        for column in range(1, _WHAT_IF + 1):
            self.table.resizeColumnToContents(column)
        self._offer(card=True, table=bool(card.indicators))

    def changes(self) -> dict[str, str]:
        """What was typed, by field."""
        words = {tr("yes"): "1", tr("no"): "0"}
        typed = {}
        for row, field in enumerate(self._fields):
            text = self.table.item(row, _WHAT_IF).text().strip()
            # A field of 0 and 1 is shown in words, with the others' share of yes.
            is_yes_no = self.table.item(row, _TOWNSHIP + 1).text().endswith("%")
            typed[field] = words.get(text.lower(), text) if is_yes_no else text
        return {field: text for field, text in typed.items() if text}

    def say(self, sentences: Sequence[str]) -> None:
        self.outcome.setText("\n".join(sentences))

    def _edit(self, cell: QTableWidgetItem) -> None:
        """Qt would wait to see whether a click on the current cell becomes a double click."""
        if cell.flags() & Qt.ItemFlag.ItemIsEditable and not self.table.isPersistentEditorOpen(
            cell
        ):
            self.table.editItem(cell)

    def _offer(self, *, card: bool, table: bool) -> None:
        self.print.setEnabled(card)
        self.save.setEnabled(card)
        self.table.setVisible(table)
        self.outcome.setVisible(table)


def _cell(text: str, column: int, is_open: bool) -> QTableWidgetItem:
    cell = QTableWidgetItem(text)
    if not is_open:
        cell.setFlags(Qt.ItemFlag.ItemIsEnabled)
    if column:
        cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    else:
        cell.setToolTip(f"<p>{escape(text)}</p>")
    if column in (1, _WHAT_IF):
        font = QFont()
        font.setBold(True)
        cell.setFont(font)
    return cell
