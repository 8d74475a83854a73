"""The Overview tab: the project in charts that open their posts."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from trident_app.overview.charts import Bar, BarChart, LevelsOverTime
from trident_app.shell.session import WindowSession
from trident_app.ui.chart import Chart
from trident_app.ui.controls import STRETCH, card, column, label, row, scrolling
from trident_app.ui.publishing import chart_choices, export_button
from trident_core.domain.text import counted
from trident_core.review.overview import overview

COMMONEST = 10
_MIXED = "A person's decision where there is one, otherwise the model's suggestion."
_NONE_YET = "Confirm some posts in Review to see this."


class OverviewTab(QWidget):
    opened = Signal(str, object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._captions: dict[Chart, QLabel] = {}
        self.progress, self.levels = BarChart("Progress"), LevelsOverTime()
        self.factors, self.durations = BarChart("Commonest factors"), BarChart("Time per review")
        self.overruling, self.sway = (
            BarChart("Overruling the model"),
            BarChart("How far suggestions sway"),
        )
        self.totals = BarChart("Levels")
        self._dated, self._undated = self._card(self.levels), self._card(self.totals)
        columns = row(
            column(self._dated, self._undated, self._card(self.factors), STRETCH),
            column(
                *map(self._card, (self.progress, self.overruling, self.sway, self.durations)),
                STRETCH,
            ),
            grow={0: 5, 1: 4},
        )
        self.setLayout(column(scrolling(columns)))
        session.reloaded.connect(self.refresh)

    def _card(self, chart: Chart) -> QFrame:
        self._captions[chart] = label(role="muted", wrap=True)
        chart.opened.connect(self.opened)
        export = export_button(chart.accessibleName(), partial(chart_choices, chart))
        title = row(label(chart.accessibleName(), "heading"), export, grow=0)
        return card(column(title, self._captions[chart], spacing=0), chart)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        seen = overview(self._session.project, self._session.index)
        self.progress.set_groups(seen.progress)
        self.levels.set_periods(seen.levels_over_time)
        self.totals.set_groups(seen.levels)
        self._dated.setVisible(bool(seen.levels_over_time))
        self._undated.setVisible(bool(seen.undated) or not seen.levels_over_time)
        self.factors.set_groups(
            {name: keys for name, keys in list(seen.factors.items())[:COMMONEST] if len(keys)}
        )
        self.durations.set_groups(seen.durations)
        self.overruling.set_groups(seen.overruling)
        self.sway.set_bars(
            [
                Bar(
                    name,
                    len(same) / (total or 1),
                    f"{len(same) / total:.0%} of {total:,}" if total else "no reviews",
                    same,
                )
                for name, (same, total) in seen.sway.items()
            ]
        )
        kept, *changed = map(len, seen.overruling.values())
        judged = kept + sum(changed)
        undated = (
            f" Left out: {counted(seen.undated, 'post')} with no time." if seen.undated else ""
        )
        for chart, caption in {
            self.progress: (
                f"{counted(len(self._session.index.keys), 'post')}. Click a bar to open its posts."
            ),
            self.levels: _MIXED + undated,
            self.totals: _MIXED,
            self.factors: _MIXED,
            self.durations: _NONE_YET
            if seen.median_seconds is None
            else f"The median is {seen.median_seconds:.0f} s.",
            self.overruling: f"In {sum(changed) / judged:.0%} of {counted(judged, 'review')}."
            if judged
            else _NONE_YET,
            self.sway: "Reviews with the model's level.",
        }.items():
            self._captions[chart].setText(caption)
