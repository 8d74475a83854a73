"""A list that holds only keys, and fetches posts as their rows are drawn."""

from collections.abc import Callable
from dataclasses import dataclass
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
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from trident_app.shell.session import WindowSession
from trident_app.ui import theme
from trident_app.ui.wording import one_line
from trident_core.domain.annotations import Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.triage import needs_second_look, percent
from trident_core.review.editing import draft_of
from trident_core.review.queue import Keys

Index = QModelIndex | QPersistentModelIndex
_STATES = {Status.CONFIRMED: "✓ Reviewed", Status.SKIPPED: "Skipped", Status.DRAFT: "Edited"}


@dataclass(frozen=True)
class RowText:
    level: Level | None
    decided: bool
    title: str
    state: str
    name: str
    snippet: str
    alert: str = ""

    def __str__(self) -> str:
        kind = "" if self.level is None else "decided" if self.decided else "suggested"
        return ", ".join(
            filter(None, (self.title, kind, self.alert, self.state, self.name, self.snippet))
        )


def _alert(case: Case) -> str:
    alerts = {
        "Urgent": case.labels.timing is Timing.NOW,
        f"Raised, unconfirmed: {case.raised.summary}": case.raised.assessed,
        "Decisions differ": bool(case.standing.differing),
        "Actions clash": case.standing.actions_differ,
    }
    return " · ".join(alert for alert, applies in alerts.items() if applies)


def row_text(session: WindowSession, key: int, by_author: bool = False) -> RowText:
    case = session.case(key)
    decision, prediction, level = case.standing.decision, case.prediction, case.labels.level
    if level is not None:
        title = level.label
    else:
        title = "To label" if session.blind else "Not scored" if prediction else "Not scored yet"
    state = _STATES.get(case.history.status_of(session.reviewer), "")
    if (
        (draft := draft_of(case, session.reviewer))
        and draft.status is Status.DRAFT
        and draft.labels.assessed
    ):
        state = _STATES[Status.DRAFT]
    if decision and not state:
        state = "Adjudicated" if decision.is_ruling else "By others"
    if prediction and not state and case.labels.timing is not Timing.NOW:
        if needs_second_look(prediction, session.project.settings.sensitivity):
            state = "Second look"
        elif case.labels.timing is Timing.PAST:
            state = "Past"
        elif level is not None and level.severe:
            state = percent(prediction.severe_chance or 0)
    if case.standing.followed:
        state = f"⚑ {state}".strip()
    name = (case.post.author or "No author") if by_author else case.post.id
    snippet = (
        one_line(case.post.text) or "(no text)"
        if session.preferences.reveal == "always"
        else "Text hidden"
    )
    return RowText(
        level, decision is not None, title, state, one_line(name, 40), snippet, _alert(case)
    )


class _Model(QAbstractListModel):
    def __init__(self, view: "PostList") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._view.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return str(self._view.text_at(index.row()))
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "PostList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(200, self._view.verticalHeader().defaultSectionSize())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        text, colours, area = self._view.text_at(index.row()), theme.current(), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(colours.selected))
        painter.fillRect(area.adjusted(0, area.height() - 1, 0, 0), QColor(colours.line))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._stripe(painter, QRectF(area.left() + 5, area.top() + 8, 6, area.height() - 17), text)

        line = option.fontMetrics.height()
        top = QRect(area.left() + 20, area.top() + 7, area.width() - 27, line)
        painter.setPen(QColor(colours.accent))
        painter.drawText(top, Qt.AlignmentFlag.AlignRight, text.state)
        bold = self._view.font()
        bold.setWeight(bold.Weight.DemiBold)
        below = top.translated(0, line + 2)
        alerted = QFontMetrics(bold).horizontalAdvance(text.alert) + 8 * bool(text.alert)
        painter.setPen(QColor(colours.muted))
        self._elided(painter, below.adjusted(alerted, 0, 0, 0), text.snippet)
        used = QFontMetrics(bold).horizontalAdvance(text.title) + 8
        self._elided(
            painter,
            top.adjusted(used, 0, -option.fontMetrics.horizontalAdvance(text.state) - 6, 0),
            text.name,
        )
        painter.setFont(bold)
        painter.setPen(QColor(colours.accent if text.level is None else colours.text))
        painter.drawText(top, Qt.AlignmentFlag.AlignLeft, text.title)
        painter.setPen(QColor(colours.alert))
        self._elided(painter, below, text.alert)
        painter.restore()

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

    @staticmethod
    def _elided(painter: QPainter, area: QRect, text: str) -> None:
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignLeft, shown)


class PostList(QTableView):
    """A one-column table, because a list view visits every row when it lays out."""

    opened = Signal(int)

    def __init__(self, session: WindowSession, name: str) -> None:
        super().__init__()
        self._session = session
        self.keys: Keys = np.array([], dtype=np.int64)
        self._by_author = False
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
        session.case_changed.connect(self._repaint_one)
        session.scoring.scored.connect(self._repaint)

    def text_at(self, row: int) -> RowText:
        key = int(self.keys[row])
        return self.retitle(key, row_text(self._session, key, self._by_author))

    def set_keys(self, keys: Keys, by_author: bool = False) -> None:
        self.model().beginResetModel()
        self.keys, self._by_author = keys, by_author
        self.model().endResetModel()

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

    def _repaint_one(self, key: int) -> None:
        self._repaint([key])

    def _repaint(self, keys: list[int]) -> None:
        top = max(0, self.rowAt(0))
        count = self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2
        for row in np.flatnonzero(np.isin(self.keys[top : top + count], keys)):
            self.update(self.model().index(top + int(row), 0))
