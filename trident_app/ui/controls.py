"""Small widgets and layouts. Whatever users typed stays text: Qt would otherwise guess at HTML."""

import html
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any, TypeVar

from PySide6.QtCore import QDate, QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDateEdit,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
WIDE_WINDOW = 1_120  # pixels; a narrower one folds its definitions away
Child = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)
Grow = int | dict[int, int] | None  # the part that takes spare room, or parts and their shares
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(40)  # else one long word widens the window
    return widget


def centred_label() -> QLabel:
    """For a page that has nothing else to show."""
    widget = label(role="muted", wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>"


class _Button(QPushButton):
    """Enter presses the button that has the focus, not the dialog's or the window's main one."""

    def event(self, event: QEvent) -> bool:
        return wants_enter(event) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.click()


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = _Button(text.replace("&", "&&"), autoDefault=False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keyboard where it was
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())
    return widget


def check_box(text: str, checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    return box


def date_field(name: str, days_from_today: int = 0) -> QDateEdit:
    field = QDateEdit()
    field.setCalendarPopup(True)
    field.setDisplayFormat("d MMM yyyy")
    field.setDateRange(QDate(1971, 1, 1), QDate(2999, 1, 1))
    field.setDate(QDate.currentDate().addDays(days_from_today))
    field.setAccessibleName(name)
    return field


def day_in(field: QDateEdit) -> date:
    return date(field.date().year(), field.date().month(), field.date().day())


def _fill(layout: Box, parts: Iterable[Child], spacing: int, margin: int, grow: Grow) -> Box:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    for place, share in ({grow: 1} if isinstance(grow, int) else grow or {}).items():
        layout.setStretch(place, share)
    return layout


def row(*parts: Child, spacing: int = 8, margin: int = 0, grow: Grow = None) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, spacing, margin, grow)


def column(*parts: Child, spacing: int = 8, margin: int = 0, grow: Grow = None) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margin, grow)


def frame(layout: QLayout | None = None, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    if layout:
        widget.setLayout(layout)
    return widget


def card(*parts: Child, grow: Grow = None) -> QFrame:
    return frame(column(*parts, margin=12, grow=grow), "card")


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(layout, "page"))
    return area


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def wants_enter(event: QEvent) -> bool:
    """True, and claims the key, where Enter would otherwise confirm the open post."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    if event.key() not in ENTER_KEYS or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
        return False
    event.accept()
    return True


class Field(QLineEdit):
    def __init__(self, name: str, placeholder: str = "", text: str = "") -> None:
        super().__init__(text, placeholderText=placeholder)
        self.setAccessibleName(name)

    def event(self, event: QEvent) -> bool:
        return wants_enter(event) or super().event(event)


class Choice(QComboBox):
    """A drop-down of titles that stand for Python values."""

    def __init__(
        self, name: str, options: Iterable[tuple[str, Any]] = (), value: Any = None
    ) -> None:
        super().__init__(maxVisibleItems=16, minimumContentsLength=8)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._values: list[Any] = []
        self.offer(options, value)

    def offer(self, options: Iterable[tuple[str, Any]], value: Any = None) -> None:
        pairs = list(options)
        self._values = [each for _, each in pairs]
        self.clear()
        self.addItems([title for title, _ in pairs])
        self.choose(value)

    def choose(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None


def as_text_table(view: QTableView) -> None:
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    view.verticalHeader().hide()
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    view.horizontalHeader().setHighlightSections(False)


class TextTable(QTableWidget):
    """Rows of text to read and to choose from. Column `stretch` takes the spare width."""

    def __init__(self, name: str, stretch: int = 0) -> None:
        super().__init__()
        self._stretch = stretch
        self.setAccessibleName(name)
        as_text_table(self)

    def fill(self, header: Sequence[str], rows: Sequence[Sequence[str]], widest: int = 340) -> None:
        self.setRowCount(0)
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(list(header))
        for top, cells in enumerate(rows):
            for left, cell in enumerate(cells):
                item = QTableWidgetItem(cell)
                if len(cell) > 24:
                    item.setToolTip(tooltip(cell))
                self.setItem(top, left, item)
        heads = self.horizontalHeader()
        heads.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.resizeColumnsToContents()
        for left in range(len(header)):
            self.setColumnWidth(left, min(self.columnWidth(left) + 8, widest))
        if 0 <= self._stretch < len(header):
            heads.setSectionResizeMode(self._stretch, QHeaderView.ResizeMode.Stretch)

    def fit_height(self) -> None:
        """For a table in a page that scrolls as a whole."""
        self.setFixedHeight(
            self.horizontalHeader().sizeHint().height() + self.verticalHeader().length() + 16
        )
