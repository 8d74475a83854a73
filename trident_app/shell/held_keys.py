"""Tells a held key from one that was pressed again."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent


class HeldKeys(QObject):
    """X11 repeats a key as a release and a press at one instant. A busy Qt can miss that."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.repeating = False
        self._released: tuple[int, int] | None = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self.repeating = False
        elif isinstance(event, QKeyEvent):
            stroke = event.key(), event.timestamp()
            if event.type() == QEvent.Type.KeyRelease:
                self.repeating, self._released = False, stroke
            else:
                self.repeating = bool(event.timestamp()) and stroke == self._released
        return False
