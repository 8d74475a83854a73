"""The base of every chart: parts that the mouse, the keyboard and a screen reader can open."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QBuffer, QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from trident_app.ui import theme
from trident_app.ui.controls import ENTER_KEYS, tooltip, wants_enter
from trident_app.ui.theme import Theme

Align = Qt.AlignmentFlag
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


@dataclass(frozen=True)
class Region:
    area: QRectF
    title: str
    posts: Any


def write(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str | QColor,
    align: Align = Align.AlignCenter,
) -> None:
    painter.setPen(QColor(colour))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
    painter.drawText(area, align | Align.AlignVCenter, shown)


class Chart(QWidget):
    opened = Signal(str, object)

    def __init__(self, name: str, height: int) -> None:
        super().__init__()
        self.parts: list[Region] = []
        self._focused = 0
        self.setAccessibleName(name)
        self.setAccessibleDescription("Arrow keys move between its parts. Enter opens their posts.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(height)

    def draw(self, painter: QPainter, area: QRectF, colours: Theme) -> list[Region]:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.parts = self.draw(
                painter, QRectF(self.rect()).adjusted(2, 2, -2, -2), theme.current()
            )
            if self.hasFocus() and self.parts:
                painter.setPen(QPen(QColor(theme.current().text), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(self.parts[self._focused % len(self.parts)].area, 3, 3)

    def as_svg(self) -> bytes:
        """For paper, so in the light theme."""
        packed, picture = QBuffer(), QSvgGenerator()
        picture.setOutputDevice(packed)
        picture.setSize(self.size())
        picture.setViewBox(self.rect())
        picture.setResolution(self.logicalDpiX())
        picture.setTitle(self.accessibleName())
        with QPainter(picture) as painter:
            painter.setFont(self.font())
            self.draw(painter, QRectF(self.rect()).adjusted(2, 2, -2, -2), theme.LIGHT)
        return bytes(packed.data().data())

    def _part_at(self, event: QMouseEvent) -> Region | None:
        return next((part for part in self.parts if part.area.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        part = self._part_at(event)
        self.setToolTip(tooltip(part.title) if part else "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if part else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if part := self._part_at(event):
            self.opened.emit(part.title, part.posts)

    def event(self, event: QEvent) -> bool:
        return wants_enter(event) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.parts and event.key() in _STEPS:
            self._focused = (self._focused + _STEPS[Qt.Key(event.key())]) % len(self.parts)
            QAccessible.updateAccessibility(
                QAccessibleAnnouncementEvent(self, self.parts[self._focused].title)
            )
            self.update()
        elif self.parts and event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            part = self.parts[self._focused % len(self.parts)]
            self.opened.emit(part.title, part.posts)
        else:
            super().keyPressEvent(event)
