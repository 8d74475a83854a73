"""A list that holds only keys, and fetches posts as their rows are drawn."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from trident_app.review.row_text import RowText, row_text
from trident_app.shell.session import WindowSession
from trident_app.ui import theme
from trident_core.review.arrays import Keys

Index = QModelIndex | QPersistentModelIndex


class _Model(QAbstractListModel):
    def __init__(self, view: "PostList") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._view.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            heading = self._view.headings.get(index.row())
            return f"{heading}. " * bool(heading) + str(self._view.text_at(index.row()))
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "PostList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(200, self._view.verticalHeader().defaultSectionSize())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        text, colours, area = self._view.text_at(index.row()), theme.current(), QRect(option.rect)
        plain, bold = self._view.font(), self._view.font()
        bold.setWeight(bold.Weight.DemiBold)
        painter.save()
        if heading := self._view.headings.get(index.row()):
            strip = QRect(area.left(), area.top(), area.width(), self._view.heading_height)
            area.setTop(strip.bottom() + 1)
            painter.fillRect(strip, QColor(colours.window))
            self._write(painter, strip.adjusted(6, 4, 0, 0), heading, colours.muted, bold)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(colours.selected))
        painter.fillRect(area.adjusted(0, area.height() - 1, 0, 0), QColor(colours.line))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._stripe(painter, QRectF(area.left() + 5, area.top() + 8, 6, area.height() - 17), text)

        line = option.fontMetrics.height()
        top = QRect(area.left() + 20, area.top() + 7, area.width() - 27, line)
        below = top.translated(0, line + 2)
        self._write(
            painter, top, text.title, colours.accent if text.level is None else colours.text, bold
        )
        self._write(painter, top, text.age, colours.muted, plain, right=True)
        self._write(painter, top, text.name, colours.text, plain)
        self._write(painter, below, text.alert, colours.alert, bold)
        self._write(painter, below, text.state, colours.accent, plain, right=True)
        self._write(painter, below, text.snippet, colours.muted, plain)
        painter.restore()

    @staticmethod
    def _write(
        painter: QPainter, room: QRect, text: str, colour: str, font: QFont, right: bool = False
    ) -> None:
        """As much as fits, which it then takes from the room."""
        if not text:
            return
        painter.setFont(font)
        painter.setPen(QColor(colour))
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        painter.drawText(room, side, shown)
        used = painter.fontMetrics().horizontalAdvance(shown) + 8
        room.adjust(0 if right else used, 0, -used if right else 0, 0)

    @staticmethod
    def _stripe(painter: QPainter, area: QRectF, text: RowText) -> None:
        colour = theme.current().level(text.level)
        if text.level is None:
            for top in range(0, int(area.height()), 7):
                painter.fillRect(QRectF(area.left(), area.top() + top, area.width(), 3), colour)
            return
        pen = painter.pen()
        pen.setColor(colour)
        pen.setWidthF(1.8)
        painter.setPen(pen)
        painter.setBrush(colour if text.decided else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area, 3, 3)


class PostList(QTableView):
    """A one-column table, because a list view visits every row when it lays out."""

    opened = Signal(int)

    def __init__(self, session: WindowSession, name: str) -> None:
        super().__init__()
        self._session = session
        self.keys: Keys = np.array([], dtype=np.int64)
        self.headings: dict[int, str] = {}  # each is drawn above its row
        self.heading_height = self.fontMetrics().height() + 8
        self.retitle: Callable[[int, RowText], RowText] = lambda key, text: text
        self.setAccessibleName(name)
        self.setModel(_Model(self))
        self.setItemDelegate(_Delegate(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 18)
        self.selectionModel().currentChanged.connect(self._current_changed)
        session.case_changed.connect(self._repaint_person)
        session.scoring.scored.connect(self._repaint)

    def text_at(self, row: int) -> RowText:
        key = int(self.keys[row])
        return self.retitle(key, row_text(self._session, key))

    def set_keys(self, keys: Keys, headings: dict[int, str] | None = None) -> None:
        height = self.verticalHeader().defaultSectionSize()
        for row in self.headings:
            self.setRowHeight(row, height)
        self.model().beginResetModel()
        self.keys, self.headings = keys, headings or {}
        self.model().endResetModel()
        for row in self.headings:
            self.setRowHeight(row, height + self.heading_height)

    def rows_in_view(self) -> slice:
        last = self.rowAt(self.viewport().height() - self.heading_height)
        return slice(max(0, self.rowAt(0)), len(self.keys) if last < 0 else last + 1)

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    def go_to_row(self, row: int) -> None:
        if 0 <= row < len(self.keys):
            self.setCurrentIndex(self.model().index(row, 0))

    def go_to_key(self, key: int) -> bool:
        rows = np.flatnonzero(self.keys == key)
        if len(rows):
            self.go_to_row(int(rows[0]))
        return bool(len(rows))

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would fetch every post."""

    def _current_changed(self, current: QModelIndex) -> None:
        if current.isValid():
            self.opened.emit(int(self.keys[current.row()]))

    def _repaint_person(self, key: int) -> None:
        self._repaint(self._session.index.history_of(key).tolist())

    def _repaint(self, keys: list[int]) -> None:
        shown = self.rows_in_view()
        for row in np.flatnonzero(np.isin(self.keys[shown.start : shown.stop + 1], keys)):
            self.update(self.model().index(shown.start + int(row), 0))
