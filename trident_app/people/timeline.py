"""An author's levels across their posts."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from trident_app.ui.chart import Align, Chart, Region, write
from trident_app.ui.theme import Theme
from trident_app.ui.wording import LEVEL_NAMES
from trident_core.domain.codebook import Level
from trident_core.project.storage.schema import moment
from trident_core.reports.wording import written
from trident_core.review.arrays import NO_TIME, NOT_SCORED
from trident_core.review.session import ReviewSession

MOST_POINTS = 40


@dataclass(frozen=True)
class Point:
    key: int
    number: int
    when: str
    level: int
    decided: bool
    rise: bool
    factors: tuple[str, ...]

    def __str__(self) -> str:
        kind = "" if self.level < 0 else " (decided)" if self.decided else " (suggested)"
        parts = [
            f"Post {self.number}",
            self.when,
            LEVEL_NAMES[self.level] + kind,
            "a rise" if self.rise else "",
        ]
        return ". ".join(filter(None, (", ".join(filter(None, parts)), ", ".join(self.factors))))


def author_points(session: ReviewSession, key: int) -> list[Point]:
    """Of a long history, the stretch around the post."""
    index = session.index
    keys = index.history_of(key).tolist()
    first = max(0, min(keys.index(key) - MOST_POINTS // 2, len(keys) - MOST_POINTS))
    stretch = keys[first:][:MOST_POINTS]
    session.shift.note_shown(stretch)
    levels, masks = index.level[stretch], index.factors_of(stretch)
    points, before = [], None
    for place, each in enumerate(stretch):
        decided = bool(index.decided_level[each] >= 0)
        level = max(NOT_SCORED, int(levels[place]))
        when = "" if index.time[each] == NO_TIME else written(moment(int(index.time[each])))
        factors = session.project.codebook.factors_in(int(masks[place]))
        points.append(
            Point(
                each,
                first + place + 1,
                when,
                level,
                decided,
                before is not None and level > before,
                factors,
            )
        )
        before = level if level >= 0 else before
    return points


class Timeline(Chart):
    """Small in a post's header; `detailed` adds the levels' names and a row for each factor."""

    def __init__(self, detailed: bool = False) -> None:
        super().__init__("This author's timeline", 46)
        self._detailed = detailed
        self._points: Sequence[Point] = ()
        self._factors: list[str] = []
        self._current: int | None = None

    def set_points(self, points: Sequence[Point], current: int | None = None) -> None:
        self._points, self._current = points, current
        self._focused = next((n for n, point in enumerate(points) if point.key == current), 0)
        if self._detailed:
            self._factors = list(dict.fromkeys(name for point in points for name in point.factors))
            self.setFixedHeight((self.fontMetrics().height() + 5) * (len(self._factors) + 7))
        else:
            self.setFixedSize(min(260, 24 * len(points) + 8), 46)
        self.update()

    def draw(self, painter: QPainter, area: QRectF, colours: Theme) -> list[Region]:
        if not self._points:
            return []
        line = painter.fontMetrics().height() + 5
        plot = area.adjusted(0, 12, 0, -5)
        if self._detailed:
            names = [level.label for level in reversed(Level)] + [""] + self._factors
            side = min(
                area.width() / 2, max(map(painter.fontMetrics().horizontalAdvance, names)) + 12
            )
            plot = QRectF(
                area.left() + side, area.top() + 1.2 * line, area.width() - side, 3 * line
            )
            for place, name in enumerate(names):
                y = plot.top() + place * line
                write(
                    painter,
                    QRectF(area.left(), y - line / 2, side - 8, line),
                    name,
                    colours.muted,
                    Align.AlignLeft,
                )
                painter.fillRect(
                    QRectF(plot.left(), y, plot.width(), 0.6 * bool(name)), QColor(colours.line)
                )
        step = plot.width() / len(self._points)
        centres = [
            QPointF(
                plot.left() + (place + 0.5) * step,
                plot.bottom() - (1.5 if p.level < 0 else p.level) * plot.height() / 3,
            )
            for place, p in enumerate(self._points)
        ]
        parts = [
            Region(
                QRectF(centre.x() - step / 2, area.top(), step, area.height()),
                str(point),
                point.key,
            )
            for point, centre in zip(self._points, centres, strict=True)
        ]
        for part in parts:
            if part.posts == self._current:
                painter.fillRect(part.area, QColor(colours.selected))
        painter.setPen(QPen(QColor(colours.control_line), 1))
        painter.drawPolyline(
            [c for c, point in zip(centres, self._points, strict=True) if point.level >= 0]
        )
        for point, centre in zip(self._points, centres, strict=True):
            self._draw_point(painter, point, centre, min(4.5, step / 2.4), colours)
            if self._detailed:
                when = (
                    " ".join(point.when.split()[:2])
                    if step > 50 and point.when
                    else str(point.number)
                )
                write(
                    painter,
                    QRectF(centre.x() - step / 2, plot.bottom() + line / 2, step, line),
                    when,
                    colours.muted,
                )
                for name in set(point.factors):
                    y = plot.bottom() + (2 + self._factors.index(name)) * line
                    painter.setPen(QPen(QColor(colours.text), 1.2))
                    painter.setBrush(QColor(colours.text if point.decided else colours.surface))
                    painter.drawRect(QRectF(centre.x() - 3, y - 3, 6, 6))
        return parts

    @staticmethod
    def _draw_point(
        painter: QPainter, point: Point, centre: QPointF, radius: float, colours: Theme
    ) -> None:
        if point.level < 0:
            write(painter, QRectF(centre.x() - 8, centre.y() - 10, 16, 20), "?", colours.accent)
            return
        painter.setPen(QPen(colours.level(point.level), 2))
        painter.setBrush(colours.level(point.level) if point.decided else QColor(colours.surface))
        painter.drawEllipse(centre, radius, radius)
        if point.rise:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.text))
            painter.drawPolygon(
                [centre + QPointF(x, y) for x, y in ((-3.5, -7.5), (3.5, -7.5), (0, -12.5))]
            )
