"""Previews a file, lets the user correct the guesses, and reports on the import."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from trident_app.ui.controls import (
    STRETCH,
    Choice,
    Field,
    TextTable,
    check_box,
    column,
    frame,
    label,
    row,
    scrolling,
    show_text,
)
from trident_app.ui.dialog import Dialog
from trident_app.ui.tasks import Background
from trident_app.ui.wording import level_name, one_line
from trident_core.domain.errors import CancelledError
from trident_core.domain.text import counted
from trident_core.exchange.inputs import Input
from trident_core.exchange.preview import SHOWN_ROWS, Preview, preview
from trident_core.exchange.rows import Problem, ReadOptions
from trident_core.exchange.tables.columns import ROLES
from trident_core.project.importing import ImportReport, RowsRefusedError
from trident_core.reports.wording import day

MAX_MAPPED_LABELS = 40
_ENCODINGS = {
    "UTF-8": None,
    "Windows Western": "cp1252",
    "UTF-16": "utf-16",
    "Windows Central European": "cp1250",
    "Mac Western": "mac-roman",
    "Latin-1": "latin-1",
}
_DATE_ORDERS = {"As the file shows": None, "Day first": "dmy", "Month first": "mdy"}
_OFFSETS = {"UTF-16 (doccano's editor)": None, "Code points": "code-points"}
_KEYED = (".json", ".jsonl", ".zst", ".parquet")  # these name their own columns
Importer = Callable[[Input, str | None, bool], ImportReport]


def _without_flags(message: str) -> str:
    return re.sub(r" \(--[^)]*\)", "", message)


class ImportDialog(Dialog):
    """`run_import` takes the given, the rater (None for gold) and whether to skip bad rows."""

    def __init__(
        self,
        parent: QWidget,
        given: Input,
        sheets: Sequence[str],
        run_import: Importer,
        hide_text: bool = False,
    ) -> None:
        super().__init__(parent, f"Import {given.name}", "Import", width=900)
        self.resize(1080, 640)
        self._input, self._import, self._hide_text = given, run_import, hide_text
        self._columns: dict[str, str] = {}
        self._sheet_authors: bool | None = None
        self.report: ImportReport | None = None
        self.label_choices: dict[str, Choice] = {}

        self.roles = {role: Choice(f"{role.capitalize()} column") for role in ROLES}
        self.encoding = Choice("Encoding", _ENCODINGS.items())
        self.date_order = Choice("Dates", _DATE_ORDERS.items())
        self.offsets = Choice("Span offsets", _OFFSETS.items())
        self.header = check_box("The file has a header row", checked=True)
        self.rater = Field("Keep labels as", "Gold, or type a rater's name")
        self.as_authors = QCheckBox("Each sheet is an author")
        self.sheets = self._sheet_list(sheets)
        self._mapping = QFormLayout()
        self._mapping_box = frame(
            column(label("Labels outside the codebook", "heading"), self._mapping)
        )
        self._mapping_box.hide()
        self.table, self.status = TextTable("Preview", stretch=-1), label(role="muted", wrap=True)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.add(
            row(
                self._controls(len(sheets) > 1), column(self.table, self.status), spacing=14, grow=1
            )
        )

        self.previewer = Background(self)
        self.previewer.finished.connect(self._show)
        self.previewer.failed.connect(self.say)
        for role, choice in self.roles.items():
            choice.activated.connect(partial(self._choose_column, role))
        for choice in (self.encoding, self.date_order, self.offsets):
            choice.activated.connect(self.refresh)
        self.header.clicked.connect(self._header_changed)
        self.as_authors.clicked.connect(self._sheet_authors_chosen)
        self.sheets.itemChanged.connect(self.refresh)
        self.attempt = self._run_import
        self.refresh()

    def _sheet_list(self, sheets: Sequence[str]) -> QListWidget:
        listing = QListWidget()
        listing.setAccessibleName("Sheets")
        listing.setFixedHeight(92)
        for name in sheets:
            QListWidgetItem(name, listing).setCheckState(Qt.CheckState.Checked)
        return listing

    def _controls(self, has_sheets: bool) -> QWidget:
        self._form = form = QFormLayout(verticalSpacing=4)
        form.addRow(label("Columns", "heading"))
        for role, choice in self.roles.items():
            form.addRow(role.capitalize(), choice)
        sheets = frame(column(label("Sheets", "heading"), self.sheets, self.as_authors))
        form.addRow(sheets)
        form.addRow(label("Reading", "heading"))
        for widget in (self.rater, self.encoding, self.date_order, self.offsets):
            form.addRow(widget.accessibleName(), widget)
        form.addRow(self.header)
        form.setRowVisible(self.offsets, False)
        form.setRowVisible(sheets, has_sheets)
        layout = column(self._mapping_box, form, STRETCH)
        layout.setContentsMargins(0, 0, 8, 0)
        area = scrolling(layout)
        area.setFixedWidth(350)
        return area

    def _ticked_sheets(self) -> tuple[str, ...]:
        items = map(self.sheets.item, range(self.sheets.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def options(self) -> ReadOptions:
        ticked = self._ticked_sheets()
        return ReadOptions(
            encoding=self.encoding.value,
            columns=dict(self._columns),
            label_map={
                raw: c.value for raw, c in self.label_choices.items() if c.value is not None
            },
            sheets=() if len(ticked) == self.sheets.count() else ticked,
            sheet_authors=self._sheet_authors,
            header=self.header.isChecked(),
            date_order=self.date_order.value,
            offsets=self.offsets.value,
            codebook=self._input.options.codebook,
        )

    def refresh(self) -> None:
        self.accept_button.setEnabled(False)
        self.status.setText("Reading…")
        self.previewer.request(partial(preview, self._input.using(self.options())))

    def _choose_column(self, role: str, _: int = 0) -> None:
        chosen = self.roles[role].value
        self._columns = {
            other: name for other, name in self._columns.items() if name != chosen or not name
        }
        self._columns[role] = chosen
        self.refresh()

    def _header_changed(self) -> None:
        self._columns = {}
        self.refresh()

    def _sheet_authors_chosen(self) -> None:
        self._sheet_authors = self.as_authors.isChecked()
        self.refresh()

    def _show(self, seen: Preview) -> None:
        for role, choice in self.roles.items():
            offered = [("(none)", ""), *((one_line(name, 40), name) for name in seen.columns)]
            choice.offer(offered, seen.roles.get(role, ""))
        self.as_authors.setChecked(seen.sheets_are_authors)
        self._form.setRowVisible(self.offsets, "classes" in seen.columns)
        self._form.setRowVisible(self.header, Path(self._input.name).suffix.lower() not in _KEYED)
        self._offer_mapping(seen.unknown_labels)
        self._fill_table(seen)
        scope = "" if seen.whole_file else "The import reads the whole file. Of its first rows, "
        status = f"{scope}{counted(len(seen.records), 'post')} can be read."
        if seen.problems:
            status += (
                f" {counted(len(seen.problems), 'row')} cannot. The first is {seen.problems[0]}."
            )
        none_ticked = self.sheets.count() > 0 and not self._ticked_sheets()
        fault = "Tick at least one sheet." if none_ticked else _without_flags(seen.fault)
        show_text(self.status, "" if fault else _without_flags(status))
        self.say(fault)
        self.accept_button.setEnabled(bool(seen.records) and not fault)

    def _fill_table(self, seen: Preview) -> None:
        if seen.fault or not seen.records:
            rows = [
                [one_line(str(cells.get(name, "")), 80) for name in seen.columns]
                for cells in seen.cells
            ]
            self.table.fill([one_line(name, 40) for name in seen.columns], rows, widest=260)
            return
        rows = [
            [
                one_line(record.post.id, 20),
                one_line(record.post.author or "", 20),
                day(record.post.time) if record.post.time else "",
                level_name(record.answer, ""),
                counted(len(record.post.text.split()), "word")
                if self._hide_text
                else one_line(record.post.text),
            ]
            for record in seen.records[:SHOWN_ROWS]
        ]
        self.table.fill(["Id", "Author", "Time", "Level", "Text"], rows, widest=150)

    def _offer_mapping(self, labels: Iterable[str]) -> None:
        targets = [
            ("Choose…", None),
            ("Drop this label", ""),
            *((name, name) for name in self._input.options.codebook.entries),
        ]
        for raw in labels:
            if raw not in self.label_choices and len(self.label_choices) < MAX_MAPPED_LABELS:
                self.label_choices[raw] = choice = Choice(f"Map {one_line(raw, 30)} to", targets)
                choice.activated.connect(self.refresh)
                self._mapping.addRow(label(one_line(raw, 20)), choice)
                self._mapping_box.show()

    def _run_import(self) -> None:
        given, rater = self._input.using(self.options()), self.rater.text().strip() or None
        try:
            self.report = self._import(given, rater, False)
        except RowsRefusedError as refusal:
            report = refusal.report
            self._offer_mapping(
                name.casefold() for p in report.problems for name in p.unknown_labels
            )
            rest = report.added + report.present
            title = f"{counted(report.refused, 'row')} cannot be taken, so nothing is imported yet"
            accept = f"Import the other {rest:,}" if rest else None
            if not ProblemsDialog(self, title, report.problems, accept, "Go back").run():
                raise CancelledError from None
            self.report = self._import(given, rater, True)

    def say(self, fault: str) -> None:
        super().say(_without_flags(fault))

    def done(self, result: int) -> None:
        self.previewer.abandon()
        super().done(result)


class ProblemsDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        problems: Sequence[Problem],
        accept: str | None,
        reject: str | None,
    ) -> None:
        super().__init__(parent, title, accept, reject, width=820)
        self.table = TextTable("Rows that cannot be taken", stretch=1)
        self.table.fill(["Row", "Why"], [[p.place, _without_flags(p.reason)] for p in problems])
        self.table.setMinimumHeight(280)
        self.add(self.table)
