"""The confusion matrix and the reliability plot."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from trident_app.ui.chart import Align, Chart, Region, write
from trident_app.ui.theme import Theme
from trident_core.domain.codebook import Level
from trident_core.domain.text import counted
from trident_core.metrics.summary import Summary


class SummaryChart(Chart):
    def __init__(self, name: str) -> None:
        super().__init__(name, 240)
        self._summary: Summary | None = None

    def set_summary(self, summary: Summary) -> None:
        self._summary = summary
        self.update()


class ConfusionMatrix(SummaryChart):
    def __init__(self) -> None:
        super().__init__("Confusion matrix")

    def draw(self, painter: QPainter, area: QRectF, colours: Theme) -> list[Region]:
        if self._summary is None:
            return []
        counts, parts = self._summary.confusion, []
        side, top = (
            painter.fontMetrics().horizontalAdvance("Indicator") + 16,
            painter.fontMetrics().height() + 6,
        )
        caption = QRectF(area.left(), area.top(), area.width(), top)
        write(painter, caption, "↓ Reference", colours.muted, Align.AlignLeft)
        write(painter, caption, "Compared →", colours.muted, Align.AlignRight)
        area = area.adjusted(0, top, 0, 0)
        width, height = (area.width() - side) / len(Level), (area.height() - top) / len(Level)
        for reference in Level:
            y = area.top() + top + reference * height
            write(
                painter,
                QRectF(area.left(), y, side, height),
                reference.label,
                colours.text,
                Align.AlignLeft,
            )
            write(
                painter,
                QRectF(area.left() + side + reference * width, area.top(), width, top),
                reference.label,
                colours.text,
            )
            for given in Level:
                cell = QRectF(area.left() + side + given * width, y, width, height).adjusted(
                    2, 2, -2, -2
                )
                count = int(counts[reference, given])
                under_call = count > 0 and reference.severe and given == Level.INDICATOR
                fill = QColor(colours.alert if under_call else colours.accent)
                fill.setAlphaF(
                    0.1
                    if under_call
                    else 0.04 + 0.36 * (count / max(1, counts[reference].sum())) ** 0.6
                )
                painter.setBrush(fill)
                painter.setPen(QPen(QColor(colours.alert), 2) if under_call else Qt.PenStyle.NoPen)
                painter.drawRoundedRect(cell, 4, 4)
                words = f"{count:,} missed" if under_call else f"{count:,}"
                write(
                    painter,
                    cell,
                    words,
                    colours.alert if under_call else colours.text if count else colours.muted,
                )
                if count:
                    title = f"{reference.label} given as {given.label}: {counted(count, 'post')}"
                    parts.append(Region(cell, title, self._summary.cell_ids(reference, given)))
        return parts


class ReliabilityPlot(SummaryChart):
    def __init__(self) -> None:
        super().__init__("Reliability plot")

    def draw(self, painter: QPainter, area: QRectF, colours: Theme) -> list[Region]:
        if self._summary is None or not self._summary.bins:
            write(
                painter, area, "Choose a model on one side to see its reliability.", colours.muted
            )
            return []
        line, parts = painter.fontMetrics().height(), []
        side = painter.fontMetrics().horizontalAdvance("100%") + 8
        plot = area.adjusted(side, 2 * line, -side / 2, -2 * line - 4)
        top, bottom = (
            QRectF(area.left(), y, area.width(), line) for y in (area.top(), area.bottom() - line)
        )
        write(painter, top, "How often it is right", colours.muted, Align.AlignLeft)
        write(painter, bottom, "How sure the model is", colours.muted)

        def point(confidence: float, right: float) -> QPointF:
            across = (confidence - 0.2) / 0.8  # the likeliest of four levels has at least 25%
            return QPointF(
                plot.left() + across * plot.width(), plot.bottom() - right * plot.height()
            )

        for share in (0.0, 0.5, 1.0):
            painter.setPen(QColor(colours.line))
            painter.drawLine(point(0.2, share), point(1, share))
            write(
                painter,
                QRectF(area.left(), point(0, share).y() - line / 2, side - 6, line),
                f"{share:.0%}",
                colours.muted,
                Align.AlignRight,
            )
        for share in (0.2, 0.4, 0.6, 0.8, 1.0):
            write(
                painter,
                QRectF(point(share, 0).x() - side / 2, plot.bottom() + 4, side, line),
                f"{share:.0%}",
                colours.muted,
            )
        counts = []
        for each in self._summary.bins:
            bar = QRectF(point(each.low, each.accuracy), point(each.high, 0)).adjusted(2, -1, -2, 0)
            painter.fillRect(bar, QColor(colours.accent))
            counts.append((f"{len(each.ids):,}", QPointF(bar.center().x(), bar.top() - line / 2)))
            title = (
                f"{each.low:.0%} to {each.high:.0%} sure, {each.accuracy:.0%} right: "
                f"{counted(len(each.ids), 'post')}"
            )
            parts.append(Region(QRectF(point(each.low, 1), point(each.high, 0)), title, each.ids))
        painter.setPen(QPen(QColor(colours.text), 1.2, Qt.PenStyle.DashLine))
        painter.drawLine(point(0.2, 0.2), point(1, 1))
        for count, centre in counts:
            box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(count) + 4, line - 2)
            box.moveCenter(centre)
            painter.fillRect(box, QColor(colours.surface))
            write(painter, box, count, colours.muted)
        return parts
