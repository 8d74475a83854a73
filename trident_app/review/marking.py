"""Select words with the mouse, and say in one click what they show."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from trident_app.ui.controls import button, column, label, row, tooltip
from trident_app.ui.post_text import TextView
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Codebook
from trident_core.review.intents import AddEvidence, AddFactor

COLUMNS = 3


class _Popup(QFrame):
    def __init__(self, view: TextView, codebook: Codebook, choose: Callable[[str], None]) -> None:
        super().__init__(view, Qt.WindowType.Popup)
        self.setProperty("role", "popup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAccessibleName("Mark the selection")
        self._view, self._choose = view, choose
        grid, factors = QGridLayout(), codebook.shown_factors
        grid.setSpacing(0)
        for place, entry in enumerate(factors):
            title = f"{'●' if entry.protective else '▲'} {one_line(entry.name, 28)}"
            choice = button(title, partial(self._take, entry.name), "link")
            choice.setToolTip(tooltip(f"{entry.name}: {entry.definition}"))
            left, top = divmod(place, -(-len(factors) // COLUMNS))
            grid.addWidget(choice, top, left)
        evidence = button("Evidence for the level (E)", partial(self._take, ""), "primary")
        self.setLayout(
            column(
                row(evidence, label("or a sentence of:", "muted"), grow=1),
                grid,
                margin=8,
                spacing=4,
            )
        )

    def show_near(self, point: QPoint) -> None:
        """Under the words, or above them where there is no room."""
        room, size = self._view.screen().availableGeometry(), self.sizeHint()
        left = max(room.left(), min(point.x() - 60, room.right() - size.width()))
        below = point.y() + 16 + size.height() <= room.bottom()
        self.move(left, point.y() + 16 if below else point.y() - 24 - size.height())
        self.show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_E:
            self._take("")
        elif event.matches(QKeySequence.StandardKey.Copy):
            self._view.copy()
        elif event.text():
            self.close()
            for action in (
                self._view.window().findChildren(QAction) if event.text().isdigit() else ()
            ):
                if QKeySequence(event.text()) in action.shortcuts():
                    action.trigger()
        else:
            super().keyPressEvent(event)

    def _take(self, factor: str) -> None:
        self.close()
        self._choose(factor)


class Marker(QObject):
    asked = Signal(object)  # a LabelIntent

    def __init__(self, view: TextView, codebook: Callable[[], Codebook]) -> None:
        super().__init__(view)
        self._view, self._codebook = view, codebook
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        released = event.type() == QEvent.Type.MouseButtonRelease
        if (
            released
            and isinstance(event, QMouseEvent)
            and event.button() == Qt.MouseButton.LeftButton
        ):
            QTimer.singleShot(0, self, partial(self._offer, event.globalPosition().toPoint()))
        return False

    def _offer(self, point: QPoint) -> None:
        if self._view.textCursor().selectedText().strip():
            _Popup(self._view, self._codebook(), self._mark).show_near(point)

    def _mark(self, factor: str) -> None:
        if span := self._view.take_selection():
            self.asked.emit(AddFactor(factor, (span,)) if factor else AddEvidence(span))
