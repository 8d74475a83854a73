"""The summary of a comparison. Every figure opens the posts behind it."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from trident_app.compare.charts import ConfusionMatrix, ReliabilityPlot
from trident_app.ui.chart import Chart
from trident_app.ui.controls import (
    STRETCH,
    button,
    card,
    column,
    label,
    row,
    scrolling,
    show_text,
)
from trident_app.ui.publishing import (
    Choices,
    TableCard,
    chart_choices,
    export_button,
    table_choices,
)
from trident_core.domain.codebook import Timing
from trident_core.domain.text import counted
from trident_core.metrics import tables
from trident_core.metrics.summary import SCORE_TITLES, Summary

_MEANINGS = {
    "risk_f1": "weighted F1",
    "evidence_f1": "phrase F1",
    "factor_f1": "macro F1",
    "composite": "all three",
}


def _beside(name: str, summary: Summary) -> str:
    """The figure that keeps the shared task's own from misleading."""
    figure, words = {
        "factor_f1": (summary.factor_f1_used, f"over the {summary.factors_used} used"),
        "evidence_f1": (summary.evidence_f1_marked, "where either marked any"),
    }.get(name, (None, ""))
    return f"\n{figure} {words}" if figure and figure.value is not None else ""


class SummaryPage(QWidget):
    opened = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.summary: Summary | None = None
        self.values = {name: label(role="display") for name in SCORE_TITLES}
        self._details = {name: label(role="muted", wrap=True) for name in SCORE_TITLES}
        tiles = [
            card(
                label(f"{title} · {_MEANINGS[name]}", "muted", wrap=True),
                self.values[name],
                self._details[name],
                STRETCH,
            )
            for name, title in SCORE_TITLES.items()
        ]
        self.under_calls = label(role="display")
        self.under_call_button = button("Open them", self._open_under_calls, "primary")
        tiles.append(
            card(
                label("Under-calls", "muted"),
                row(self.under_calls, STRETCH, self.under_call_button),
                label("Behavior or Attempt given as Indicator", "muted", wrap=True),
                STRETCH,
            )
        )
        scores = row(*tiles, grow=dict.fromkeys(range(len(tiles)), 1))
        self.coverage = label(role="muted", wrap=True)
        self.confusion, self.reliability = ConfusionMatrix(), ReliabilityPlot()
        self._axes, self._calibration = (
            label(role="muted", wrap=True),
            label(role="muted", wrap=True),
        )
        charts = row(
            self._chart_card("Levels", self._axes, self.confusion, tables.confusion_table),
            self._chart_card(
                "Reliability", self._calibration, self.reliability, tables.reliability_table
            ),
            grow={0: 1, 1: 1},
        )
        self.warning = label(role="notice", wrap=True)
        self.warning.setContentsMargins(10, 6, 10, 6)
        self.scores, self.timings = TableCard("Scores"), TableCard("Timing", stretch=-1)
        self.classes, self.own = TableCard("Each level and factor"), TableCard("Your own labels")
        cards = (self.own, self.classes, self.timings, self.scores)
        page = column(self.warning, self.coverage, scores, charts, *cards, STRETCH)
        self.setLayout(column(scrolling(page)))
        self.timings.opened.connect(self._open_timing)
        self.classes.opened.connect(self._open_class)
        self.own.opened.connect(self._open_own)

    def _chart_card(
        self, title: str, caption: QLabel, chart: Chart, table: Callable[[Summary], tables.Table]
    ) -> QFrame:
        def choices() -> Choices:
            figures = table_choices(self, table(self.summary)) if self.summary else {}
            return chart_choices(chart) | figures

        chart.opened.connect(self.opened)
        heading = row(label(title, "heading"), export_button(title, choices), grow=0)
        return card(heading, caption, chart, grow=2)

    def present(self, summary: Summary, reference: str, other: str, warning: str) -> None:
        self.summary = summary
        self.coverage.setText(
            f"{tables.coverage(summary, reference, other)} Click any cell, bar or row to "
            "open its posts."
        )
        for name, figure in summary.scores.items():
            self.values[name].setText("–" if figure.value is None else f"{figure.value:.3f}")
            interval = "95%: {:.3f} to {:.3f}, ".format(*figure.interval) if figure.interval else ""
            self._details[name].setText(
                str(figure).capitalize()
                if figure.value is None
                else interval + counted(figure.posts, "post") + _beside(name, summary)
            )
        missed = len(summary.under_call_ids())
        self.under_calls.setText(f"{missed:,} of {summary.under_calls.posts:,}")
        self.under_call_button.setVisible(bool(missed))
        self._axes.setText(f"Rows: {reference}. Columns: {other}.")
        self._calibration.setText(
            "This judges the likeliest level. The one suggested can be higher. Calibration "
            f"error: {summary.calibration_error}."
        )
        self._calibration.setVisible(bool(summary.bins))
        for chart in (self.confusion, self.reliability):
            chart.set_summary(summary)
        self.scores.present(tables.scores_table(summary))
        self.classes.present(tables.classes_table(summary), tables.absent_note(summary))
        self.own.present(tables.own_labels_table(summary))
        self.timings.present(tables.timing_table(summary), f"Rows: {reference}. Columns: {other}.")
        self.timings.setVisible(bool(summary.timing.f1.posts))
        show_text(self.warning, warning)

    def _open_timing(self, top: int, left: int) -> None:
        """A row's name opens the posts that the other side gave any other timing."""
        if self.summary:
            order, tally = list(reversed(Timing)), self.summary.tally
            given = (
                order[left - 1 : left] if left else [each for each in order if each != order[top]]
            )
            ids = [
                post for each in given for post in tally.where(tally.timing.cell(order[top], each))
            ]
            title = f"Timing {order[top].label} given as {given[0].label if left else 'another'}"
            self.opened.emit(title, ids)

    def _open_under_calls(self) -> None:
        if self.summary:
            self.opened.emit("Under-calls", self.summary.under_call_ids())

    def _open_class(self, place: int) -> None:
        if self.summary:
            name = self.classes.content.rows[place][0]
            self.opened.emit(f"{name}, disputed first", self.summary.class_ids(name))

    def _open_own(self, place: int) -> None:
        for each in self.summary.own if self.summary else ():
            if each.name == self.own.content.rows[place][0]:
                self.opened.emit(f"{each.name}, disputed first", each.ids)
