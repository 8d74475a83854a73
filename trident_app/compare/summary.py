"""The summary of a comparison. Every figure opens the posts behind it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from trident_app.compare.charts import ConfusionMatrix, ReliabilityPlot
from trident_app.ui.controls import (
    STRETCH,
    TextTable,
    button,
    card,
    column,
    label,
    row,
    scrolling,
    show_text,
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
            card(label("Levels", "heading"), self._axes, self.confusion, grow=2),
            card(
                label("Reliability of the model's probabilities", "heading"),
                self._calibration,
                self.reliability,
                grow=2,
            ),
            grow={0: 1, 1: 1},
        )
        self.classes, self._absent = (
            TextTable("Each level and factor"),
            label(role="muted", wrap=True),
        )
        classes = card(label("Each level and factor", "heading"), self.classes, self._absent)
        self.timings = TextTable("Timing", stretch=-1)
        self._timing_figures = label(role="muted", wrap=True)
        self._timing = card(label("Timing", "heading"), self._timing_figures, self.timings)
        self.timings.cellClicked.connect(self._open_timing)
        self.timings.cellActivated.connect(self._open_timing)
        self.setLayout(
            column(scrolling(column(self.coverage, scores, charts, self._timing, classes, STRETCH)))
        )
        for chart in (self.confusion, self.reliability):
            chart.opened.connect(self.opened)
        self.classes.cellClicked.connect(self._open_class)
        self.classes.cellActivated.connect(self._open_class)

    def present(self, summary: Summary, reference: str, other: str) -> None:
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
                else interval + counted(figure.posts, "post")
            )
        missed = len(summary.under_call_ids())
        self.under_calls.setText(f"{missed:,} of {summary.under_calls.posts:,}")
        self.under_call_button.setVisible(bool(missed))
        self._axes.setText(f"Rows: {reference}. Columns: {other}.")
        self._calibration.setText(
            "How often it is right (up) when it is this sure (across). Calibration "
            f"error: {summary.calibration_error}."
        )
        self._calibration.setVisible(bool(summary.bins))
        for chart in (self.confusion, self.reliability):
            chart.set_summary(summary)
        table = tables.classes_table(summary)
        self.classes.fill(table.header, table.rows, widest=300)
        self.classes.fit_height()
        show_text(self._absent, tables.absent_note(summary))
        timing, table = summary.timing, tables.timing_table(summary)
        self._timing.setVisible(bool(timing.f1.posts))
        self._timing_figures.setText(
            f"Weighted F1 {timing.f1} on {counted(timing.f1.posts, 'post')}, outside the "
            f"composite. Rows: {reference}. Columns: {other}."
        )
        self.timings.fill(table.header, table.rows)
        self.timings.fit_height()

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
            name = self.summary.classes[place].name
            self.opened.emit(f"{name}, disputed first", self.summary.class_ids(name))
