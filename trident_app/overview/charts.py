"""Charts of counts of posts: bars, and levels over time."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from trident_app.ui.chart import Align, Chart, Region, write
from trident_app.ui.theme import Theme
from trident_app.ui.wording import LEVEL_NAMES
from trident_core.domain.text import counted
from trident_core.review.arrays import Keys


@dataclass(frozen=True)
class Bar:
    title: str
    share: float
    caption: str
    posts: Sized


class BarChart(Chart):
    def __init__(self, name: str) -> None:
        super().__init__(name, 30)
        self._bars: Sequence[Bar] = ()

    def set_bars(self, bars: Sequence[Bar]) -> None:
        self._bars = bars
        self.setFixedHeight(max(1, len(bars)) * (self.fontMetrics().height() + 9) + 4)
        self.update()

    def set_groups(self, groups: Mapping[str, Sized]) -> None:
        most = max(map(len, groups.values()), default=0) or 1
        self.set_bars(
            [
                Bar(name, len(posts) / most, f"{len(posts):,}", posts)
                for name, posts in groups.items()
            ]
        )

    def draw(self, painter: QPainter, area: QRectF, colours: Theme) -> list[Region]:
        width, step, parts = (
            painter.fontMetrics().horizontalAdvance,
            area.height() / max(1, len(self._bars)),
            [],
        )
        titles = min(
            area.width() * 0.5, max((width(bar.title) for bar in self._bars), default=0) + 14
        )
        room = (
            area.width() - titles - max((width(bar.caption) for bar in self._bars), default=0) - 12
        )
        for place, bar in enumerate(self._bars):
            line = QRectF(area.left(), area.top() + place * step, area.width(), step)
            write(
                painter,
                QRectF(line.left() + 2, line.top(), titles - 10, step),
                bar.title,
                colours.text,
                Align.AlignLeft,
            )
            length = max(1.0, room * bar.share)
            painter.fillRect(
                QRectF(line.left() + titles, line.top() + 5, length, step - 10),
                QColor(colours.accent),
            )
            write(
                painter,
                line.adjusted(titles + length + 6, 0, 0, 0),
                bar.caption,
                colours.muted,
                Align.AlignLeft,
            )
            parts.append(Region(line, f"{bar.title}: {counted(len(bar.posts), 'post')}", bar.posts))
        return parts


class LevelsOverTime(Chart):
    def __init__(self) -> None:
        super().__init__("Levels over time", 210)
        self._periods: Mapping[str, Mapping[int, Keys]] = {}

    def set_periods(self, periods: Mapping[str, Mapping[int, Keys]]) -> None:
        self._periods = periods
        self.update()

    @staticmethod
    def _brush(level: int, colours: Theme) -> QBrush:
        return QBrush(
            colours.level(level),
            Qt.BrushStyle.BDiagPattern if level < 0 else Qt.BrushStyle.SolidPattern,
        )

    def draw(self, painter: QPainter, area: QRectF, colours: Theme) -> list[Region]:
        if not self._periods:
            return []
        line, width, left = (
            painter.fontMetrics().height(),
            painter.fontMetrics().horizontalAdvance,
            area.left(),
        )
        for level, name in LEVEL_NAMES.items():
            painter.fillRect(
                QRectF(left, area.top() + 3, line - 5, line - 5), self._brush(level, colours)
            )
            write(
                painter,
                QRectF(left + line, area.top(), width(name) + 4, line),
                name,
                colours.muted,
                Align.AlignLeft,
            )
            left += line + width(name) + (16 if area.width() > 480 else 3)

        plot, parts = area.adjusted(0, 2 * line + 8, 0, -line - 4), []
        step = plot.width() / len(self._periods)
        most = max(sum(map(len, levels.values())) for levels in self._periods.values())
        every = int((width("00 Mmm") + 6) // step) + 1
        for place, (period, levels) in enumerate(self._periods.items()):
            middle, bottom = plot.left() + (place + 0.5) * step, plot.bottom()
            for level in sorted(levels, reverse=True):  # the severe on the baseline, to compare
                if height := plot.height() * len(levels[level]) / most:
                    bottom -= height
                    block = QRectF(
                        middle - min(step * 0.36, 30), bottom, min(step * 0.72, 60), height
                    )
                    painter.fillRect(
                        block.adjusted(0, min(1, height / 4), 0, 0), self._brush(level, colours)
                    )
                    title = f"{period}, {LEVEL_NAMES[level]}: {counted(len(levels[level]), 'post')}"
                    parts.append(Region(block, title, levels[level]))
            if total := sum(map(len, levels.values())):
                write(
                    painter,
                    QRectF(middle - step / 2, bottom - line, step, line),
                    f"{total:,}",
                    colours.muted,
                )
            if place % every == 0:
                write(
                    painter, QRectF(middle - 40, plot.bottom() + 4, 80, line), period, colours.muted
                )
        return parts
