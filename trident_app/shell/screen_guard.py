"""Blanks the screen on demand, and notices when nobody is there."""

import time

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QMouseEvent, QWindow
from PySide6.QtWidgets import QApplication, QDialog, QWidget
from shiboken6 import isValid

from trident_app.shell.preferences import Preferences
from trident_app.ui.controls import STRETCH, column, label, row

CHECK_MS = 5_000
_ACTIVITY = (
    QEvent.Type.KeyPress,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseMove,
    QEvent.Type.Wheel,
)


class IdleWatch(QObject):
    idle = Signal()

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = preferences
        # The wall clock, because a monotonic one stands still while a laptop sleeps.
        self.last_activity = time.time()
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self._watch)
        timer = QTimer(self, interval=CHECK_MS)
        timer.timeout.connect(self.check)
        timer.start()

    def check(self) -> None:
        minutes = self._preferences.idle_minutes
        if minutes and time.time() - self.last_activity >= 60 * minutes:
            self.idle.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _ACTIVITY:
            minutes = self._preferences.idle_minutes
            if minutes and time.time() - self.last_activity >= 60 * minutes:
                QTimer.singleShot(
                    0, self, self.idle.emit
                )  # the first touch after sleep still locks
            self.last_activity = time.time()
        return False

    def _watch(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)


class _Cover(QWidget):
    dismissed = Signal()

    def __init__(self, window: QWidget, message: str) -> None:
        super().__init__(window, autoFillBackground=True)
        self.before = window.focusWidget()
        self.setAccessibleName(message)
        self.setLayout(column(STRETCH, row(STRETCH, label(message, "muted"), STRETCH), STRETCH))
        self.setGeometry(window.rect())
        window.installEventFilter(self)
        self.show()
        self.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def event(self, event: QEvent) -> bool:
        """No key reaches what is underneath: it could confirm a post unseen."""
        if not isinstance(event, QKeyEvent | QMouseEvent):
            return super().event(event)
        event.accept()
        repeat = isinstance(event, QKeyEvent) and event.isAutoRepeat()
        if event.type() in (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress) and not repeat:
            self.dismissed.emit()
        return True


class Blanker(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.covers: list[_Cover] = []

    def blank(self, message: str = "Press any key to go on.") -> None:
        if self.covers:
            return
        while popup := QApplication.activePopupWidget():
            popup.close()
        dialogs = [dialog for dialog in self._window.findChildren(QDialog) if dialog.isVisible()]
        self.covers = [_Cover(window, message) for window in (self._window, *dialogs)]
        for cover in self.covers:
            cover.dismissed.connect(self.restore)

    def restore(self) -> None:
        covers, self.covers = self.covers, []
        for cover in filter(isValid, covers):  # a dialog may have ended meanwhile
            cover.hide()
            cover.deleteLater()
            if cover.before and isValid(cover.before):
                cover.before.setFocus(Qt.FocusReason.OtherFocusReason)
