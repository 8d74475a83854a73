"""Tables and charts that can go straight into a paper."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QWidget

from trident_app.ui.chart import Chart
from trident_app.ui.controls import TextTable, button, column, label, row, show_text
from trident_app.ui.dialog import choose_target, saying_faults
from trident_core.domain.files import replacing
from trident_core.metrics.tables import Table
from trident_core.reports.table_files import as_cells, as_latex, save_table

Choices = dict[str, Callable[[], object]]


def _save(
    parent: QWidget, title: str, kind: str, extension: str, write: Callable[[Path], object]
) -> None:
    name = "-".join(re.findall(r"\w+", re.split("[,:]", title)[0].lower())) + extension
    if path := choose_target(
        parent, f"Save as {kind}", Path.home() / name, f"{kind} (*{extension})"
    ):
        with saying_faults(parent):
            write(path)


def table_choices(parent: QWidget, table: Table) -> Choices:
    copy, write = QGuiApplication.clipboard().setText, partial(save_table, table)
    return {
        "Copy the table": lambda: copy(as_cells(table)),
        "Copy as LaTeX": lambda: copy(as_latex(table)),
        "Save as CSV…": partial(_save, parent, table.title, "CSV", ".csv", write),
        "Save as LaTeX…": partial(_save, parent, table.title, "LaTeX", ".tex", write),
    }


def chart_choices(chart: Chart) -> Choices:
    def write(path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(chart.as_svg())

    return {"Save as SVG…": partial(_save, chart, chart.accessibleName(), "SVG", ".svg", write)}


def export_button(name: str, choices: Callable[[], Choices]) -> QPushButton:
    def show() -> None:
        menu = QMenu(widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, chosen in choices().items():
            menu.addAction(title).triggered.connect(lambda _=False, run=chosen: run())
        menu.popup(widget.mapToGlobal(QPoint(0, widget.height())))

    widget = button("Export ▾", show, "quiet")
    widget.setAccessibleName(f"Copy or export: {name}")
    return widget


class TableCard(QFrame):
    """For a page that scrolls as a whole. With no rows it is not shown."""

    opened = Signal(int, int)

    def __init__(self, name: str, stretch: int = 0) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.content = Table(name, [], [])
        self._title, self._note = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.table = TextTable(name, stretch)
        self.export = export_button(name, lambda: table_choices(self, self.content))
        self.setLayout(
            column(row(self._title, self.export, grow=0), self.table, self._note, margin=12)
        )
        self.table.cellClicked.connect(self.opened)
        self.table.cellActivated.connect(self.opened)

    def present(self, content: Table, note: str = "") -> None:
        self.content = content
        self._title.setText(content.title)
        self.table.fill(content.header, content.rows, widest=380)
        self.table.fit_height()
        self.table.setVisible(bool(content.rows))
        self.export.setVisible(bool(content.rows))
        show_text(self._note, note)
        self.setVisible(bool(content.rows or note))
