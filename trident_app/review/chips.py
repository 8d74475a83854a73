"""Chips for factors and phrases, and buttons for levels and timings.

Outlined suggests; filled decides.
"""

from enum import Enum, auto

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QEnterEvent,
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from trident_app.ui import theme
from trident_app.ui.controls import tooltip
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.triage import percent

CLOSER_WIDTH = 18
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Look(Enum):
    PLAIN = auto()
    SUGGESTED = auto()
    DECIDED = auto()
    REMOVED = auto()


class _Painted(QAbstractButton):
    """Emits `pointed_at` on focus or hover, so that its definition can be shown."""

    pointed_at = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.look = Look.PLAIN
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.pointed_at.emit()

    def enterEvent(self, event: QEnterEvent) -> None:
        super().enterEvent(event)
        self.pointed_at.emit()

    def _body(self, colour: QColor, radius: float, weight: float = 1.3) -> QPainter:
        painter, colours = QPainter(self), theme.current()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area = QRectF(self.rect())
        if self.hasFocus():
            painter.setPen(QPen(QColor(colours.accent), 1.6))
            painter.drawRoundedRect(area.adjusted(0.8, 0.8, -0.8, -0.8), radius + 2, radius + 2)
        faint = self.look in (Look.PLAIN, Look.REMOVED)
        style = Qt.PenStyle.DotLine if self.look is Look.REMOVED else Qt.PenStyle.SolidLine
        painter.setPen(
            QPen(
                QColor(colours.line if self.look is Look.PLAIN else colours.control_line), 1, style
            )
            if faint
            else QPen(colour, weight)
        )
        painter.setBrush(colour if self.look is Look.DECIDED else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(3, 3, -3, -3), radius, radius)
        return painter


class Chip(_Painted):
    """`kind` is risk (square, a triangle), protective (round, a dot) or evidence (quoted)."""

    toggle_asked = Signal()

    def __init__(
        self, name: str, kind: str, look: Look, remark: str = "", editable: bool = True
    ) -> None:
        super().__init__()
        self.name, self.look, self._kind, self._editable = name, look, kind, editable
        caption = {"risk": f"▲ {name}", "protective": f"● {name}", "evidence": f"“{name}”"}[kind]
        self._caption = f"{caption} · {remark}" if remark else caption
        state = {Look.SUGGESTED: "suggested", Look.DECIDED: "chosen", Look.REMOVED: "removed"}.get(
            look, ""
        )
        self.setAccessibleName(", ".join(filter(None, (name, kind, state, remark))))
        if editable:
            hint = f"Space or Delete {'restores' if look is Look.REMOVED else 'removes'} it."
            self.setAccessibleDescription(hint)
            self.setToolTip(tooltip(f"{state.capitalize()}. {hint}"))

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        width = metrics.horizontalAdvance(self._caption) + 24 + CLOSER_WIDTH * self._editable
        return QSize(width, metrics.height() + 12)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (
            Qt.Key.Key_Delete,
            Qt.Key.Key_Backspace,
            Qt.Key.Key_Space,
        ):
            event.accept()
            if event.type() == QEvent.Type.KeyPress and self._editable:
                self.toggle_asked.emit()
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        on_closer = event.position().x() > self.width() - CLOSER_WIDTH - 8
        if self._editable and (on_closer or self.look is Look.REMOVED):
            self.toggle_asked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        line, filled, ink = {
            "risk": (colours.risk, colours.surface, colours.risk),
            "protective": (colours.protective, colours.surface, colours.protective),
            "evidence": (
                colours.evidence if self.look is Look.DECIDED else colours.levels[1],
                colours.text,
                colours.text,
            ),
        }[self._kind]
        painter = self._body(
            QColor(line), self.height() / 2 - 3 if self._kind == "protective" else 3
        )
        painter.setPen(
            QColor({Look.DECIDED: filled, Look.REMOVED: colours.muted}.get(self.look, ink))
        )
        area = self.rect().adjusted(11, 0, -8, 0)
        if self._editable:
            closer = area.adjusted(area.width() - CLOSER_WIDTH + 2, 0, 0, 0)
            painter.drawText(closer, _CENTRE, "+" if self.look is Look.REMOVED else "×")
            area.setRight(closer.left())
        font = self.font()
        font.setStrikeOut(self.look is Look.REMOVED)
        painter.setFont(font)
        caption = self.fontMetrics().elidedText(
            self._caption, Qt.TextElideMode.ElideRight, area.width()
        )
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, caption)
        painter.end()


class LevelButton(_Painted):
    def __init__(self, level: Level) -> None:
        super().__init__()
        self.level = level
        self._chance: float | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.present(Look.PLAIN, None)

    def present(self, look: Look, chance: float | None) -> None:
        self.look, self._chance = look, chance
        state = {Look.SUGGESTED: "suggested", Look.DECIDED: "chosen"}.get(look, "")
        self._detail = " · ".join(filter(None, (state, "" if chance is None else percent(chance))))
        self.setAccessibleName(f"{self.level.label}, key {self.level + 1} {self._detail}".strip())
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance("1  Indicator") + 30,
            2 * self.fontMetrics().height() + 22,
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, decided = theme.current(), self.look is Look.DECIDED
        painter = self._body(colours.level(self.level), 6, weight=2.5)
        ink = QColor(colours.on_levels[self.level] if decided else colours.text)
        area, line = self.rect().adjusted(12, 6, -12, -6), self.fontMetrics().height()
        if self._chance is not None:
            bar = QRectF(area.left(), area.bottom() - 3, max(2.0, area.width() * self._chance), 3)
            painter.fillRect(bar, ink if decided else colours.level(self.level))
        painter.setPen(ink if decided else QColor(colours.muted))
        detail = self._detail
        if self.fontMetrics().horizontalAdvance(detail) > area.width():
            detail = detail.split(" · ")[-1]
        painter.drawText(area.adjusted(0, line + 1, 0, 0), Qt.AlignmentFlag.AlignLeft, detail)
        painter.drawText(area, Qt.AlignmentFlag.AlignRight, str(self.level + 1))
        font = self.font()
        font.setBold(self.look is not Look.PLAIN)
        painter.setFont(font)
        painter.setPen(ink)
        painter.drawText(area, Qt.AlignmentFlag.AlignLeft, self.level.label)
        painter.end()


class TimingButton(_Painted):
    def __init__(self, timing: Timing, key: str) -> None:
        super().__init__()
        self.timing = timing
        self._key = key
        self._title = timing.label.capitalize()
        self._chance = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.present(Look.PLAIN, None)

    def present(self, look: Look, chance: float | None) -> None:
        self.look = look
        self._chance = "" if chance is None else percent(chance)
        state = {Look.SUGGESTED: "suggested", Look.DECIDED: "chosen"}.get(look, "")
        parts = (f"Timing {self.timing.label}", f"key {self._key}", state, self._chance)
        self.setAccessibleName(", ".join(filter(None, parts)))
        self.update()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance("Current 6") + 28, metrics.height() + 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        colour = QColor(colours.alert if self.timing is Timing.NOW else colours.muted)
        painter = self._body(colour, 6, weight=2.2)
        decided = self.look is Look.DECIDED
        area, middle = self.rect().adjusted(12, 0, -12, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(colours.surface if decided else colours.muted))
        painter.drawText(area, middle | Qt.AlignmentFlag.AlignRight, self._key)
        font = self.font()
        font.setBold(self.look is not Look.PLAIN)
        beside = area.adjusted(QFontMetrics(font).horizontalAdvance(self._title) + 6, 0, -14, 0)
        if self.fontMetrics().horizontalAdvance(self._chance) <= beside.width():
            painter.drawText(beside, middle, self._chance)
        painter.setFont(font)
        painter.setPen(QColor(colours.surface if decided else colours.text))
        painter.drawText(area, middle, self._title)
        painter.end()
