"""Previews a file, lets the user correct the guesses, and imports it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from trident_app.transfer.problems import ProblemsDialog, without_flags
from trident_app.ui.controls import (
    STRETCH,
    Choice,
    Field,
    TextTable,
    button,
    column,
    frame,
    label,
    row,
    scrolling,
    show_text,
)
from trident_app.ui.dialog import Dialog, choose_file, choose_target, inform
from trident_app.ui.tasks import Background
from trident_app.ui.tick_list import TickList
from trident_app.ui.wording import level_name, one_line
from trident_core.domain.errors import CancelledError, TridentError
from trident_core.domain.text import counted
from trident_core.exchange.account import Heading
from trident_core.exchange.choices import choices_to_json, load_choices, save_choices
from trident_core.exchange.formats import doccano
from trident_core.exchange.formats.nesting import TOP
from trident_core.exchange.inputs import Input
from trident_core.exchange.preview import SHOWN_ROWS, Preview, preview
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.tables.columns import ROLES
from trident_core.exchange.tables.label_cells import EVIDENCE, Rating
from trident_core.project.importing import ImportReport, RowsRefusedError
from trident_core.reports.wording import written

_AS_A_SCALE = "To keep them as they are, first add a factor or a scale in Study › Codebook."
_CARRIED = "Kept from your last file of this kind: {}. Guess afresh drops these choices."
MAX_MAPPED_LABELS = 40
_ENCODINGS = {
    "UTF-8": None,
    "Western (cp1252)": "cp1252",
    "UTF-16": "utf-16",
    "Central European (cp1250)": "cp1250",
    "Mac Western": "mac-roman",
    "Latin-1": "latin-1",
}
_DATE_ORDERS = {"As the file shows": None, "Day first": "dmy", "Month first": "mdy"}
_OFFSETS = {"UTF-16 (doccano's editor)": None, "Code points": "code-points"}
_QUOTES = {"As the file shows": None, "Enclose cells": True, "Are part of the text": False}
_DELIMITED = (".csv", ".tsv", ".txt")
_TABLES = (*_DELIMITED, ".xlsx", ".xlsm", ".xls", ".ods")
_CHOICE_FILES = "Saved choices (*.json)"
Importer = Callable[[Input, str | None, bool], ImportReport]


def _to_map(seen: Preview) -> list[str]:
    return [*seen.unknown_labels, *seen.account.names.get(Heading.RATINGS, ())]


class ImportDialog(Dialog):
    """`run_import` takes the given, the rater (None for gold) and whether to skip bad rows.

    It starts from the given's own options.
    """

    def __init__(
        self,
        parent: QWidget,
        given: Input,
        sheets: Sequence[str],
        run_import: Importer,
        hide_text: bool = False,
    ) -> None:
        super().__init__(parent, f"Import {given.name}", "Import", width=900)
        self.resize(1080, 660)
        self._input, self._import, self._hide_text = given, run_import, hide_text
        self._options = given.options
        self._sheet_names = sheets
        self._seen = Preview()
        self.report: ImportReport | None = None
        self.label_choices: dict[str, Choice] = {}

        self.roles = {
            role: Choice(f"{role.capitalize()} column")
            for role in (*ROLES, *(scale.name for scale in given.options.codebook.scales))
        }
        self.encoding = Choice("Encoding", _ENCODINGS.items())
        self.date_order = Choice("Dates", _DATE_ORDERS.items())
        self.offsets = Choice("Span offsets", _OFFSETS.items())
        self.quotes = Choice("Quotation marks", _QUOTES.items())
        self.header = QCheckBox("The file has a header row")
        self.new_versions = QCheckBox("Add edited posts as new versions")
        self.as_authors = QCheckBox("Each sheet is an author")
        self.rater = Field("Keep labels as", "Gold, or type a rater's name")
        self.sheets, self.records = (
            TickList("Sheets"),
            TickList("Lists of posts", {TOP: "The outermost"}),
        )
        self._choices = {
            "encoding": self.encoding,
            "date_order": self.date_order,
            "offsets": self.offsets,
            "quotes": self.quotes,
        }
        self._mapping = QFormLayout()
        self._mapping_box = frame(
            column(
                label("Labels outside the codebook", "heading"),
                self._mapping,
                label(_AS_A_SCALE, "muted", wrap=True),
            )
        )
        self._mapping_box.hide()
        self.table = TextTable("Preview", stretch=-1)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.status, self.left = label(role="muted", wrap=True), label(wrap=True)
        self.refused = label(role="alert", wrap=True)
        carried = ", ".join(choices_to_json(given.options)).replace("_", " ")
        self._carried = label(_CARRIED.format(carried), wrap=True)
        self._carried.setVisible(bool(carried))
        lines = self.refused, self._carried, self.left, self.status
        account = scrolling(column(*lines, STRETCH, margin=8))
        account.setFixedHeight(170)
        account.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        account.setAccessibleName("What is taken and left")
        self.add(row(self._controls(), column(self.table, account), spacing=14, grow=1))
        self.buttons.insertWidget(0, button("Use saved choices…", self._load_choices))
        self.buttons.insertWidget(1, button("Save choices…", self._save_choices))
        self.buttons.insertWidget(2, button("Guess afresh", self._forget_choices))

        self.previewer = Background(self)
        self.previewer.finished.connect(self._show)
        self.previewer.failed.connect(self.say)
        self._connect()
        self.attempt = self._run_import
        self._change()

    def _controls(self) -> QWidget:
        self._form = form = QFormLayout(verticalSpacing=4)
        self._lists = frame(column(label("Lists of posts", "heading"), self.records))
        form.addRow(self._lists)
        form.addRow(label("Columns", "heading"))
        for role, choice in self.roles.items():
            form.addRow(label(one_line(role[0].upper() + role[1:], 16)), choice)
        sheets = frame(column(label("Sheets", "heading"), self.sheets, self.as_authors))
        form.addRow(sheets)
        form.addRow(label("Reading", "heading"))
        for widget in (self.rater, *self._choices.values()):
            form.addRow(widget.accessibleName(), widget)
        form.addRow(self.header)
        form.addRow(self.new_versions)
        kind = Path(self._input.name).suffix.lower()
        form.setRowVisible(self._lists, False)
        form.setRowVisible(self.offsets, False)
        form.setRowVisible(sheets, len(self._sheet_names) > 1)
        form.setRowVisible(self.encoding, not self._sheet_names)
        form.setRowVisible(self.quotes, kind in _DELIMITED)
        form.setRowVisible(self.header, kind in _TABLES)
        layout = column(self._mapping_box, form, STRETCH)
        layout.setContentsMargins(0, 0, 8, 0)
        area = scrolling(layout)
        area.setFixedWidth(350)
        return area

    def _connect(self) -> None:
        for role, choice in self.roles.items():
            choice.activated.connect(partial(self._choose_column, role))
        for name, choice in self._choices.items():
            choice.activated.connect(lambda _, n=name, c=choice: self._change(**{n: c.value}))
        self.header.clicked.connect(lambda on: self._change(header=on, columns={}))
        self.new_versions.clicked.connect(lambda on: self._change(new_versions=on))
        self.as_authors.clicked.connect(lambda on: self._change(sheet_authors=on))
        self.sheets.itemChanged.connect(lambda: self._change(sheets=self.sheets.ticked))
        self.records.itemChanged.connect(
            lambda: self._change(records=self.records.ticked, columns={})
        )

    def options(self) -> ReadOptions:
        return self._options

    def _change(self, **chosen: Any) -> None:
        self._options = options = replace(self._options, **chosen)
        for name, choice in self._choices.items():
            choice.choose(getattr(options, name))
        self.header.setChecked(options.header)
        self.new_versions.setChecked(options.new_versions)
        self._offer_mapping(options.label_map)
        self.accept_button.setEnabled(False)
        show_text(self.status, "Reading…")
        self.previewer.request(partial(preview, self._input.using(options)))

    def _choose_column(self, role: str, _: int = 0) -> None:
        name = self.roles[role].value
        kept = {other: n for other, n in self._options.columns.items() if n != name or not n}
        self._change(columns=kept | {role: name})

    def _map_label(self, raw: str, _: int = 0) -> None:
        mapped = {**self._options.label_map, raw: self.label_choices[raw].value}
        self._change(label_map={key: name for key, name in mapped.items() if name is not None})

    def _forget_choices(self) -> None:
        self._options = ReadOptions(codebook=self._options.codebook)
        self._carried.hide()
        self._change()

    def _load_choices(self) -> None:
        if path := choose_file(self, "Saved choices", _CHOICE_FILES):
            with self._saying_faults():
                self._options = load_choices(path, ReadOptions(codebook=self._options.codebook))
                self._carried.hide()
                self._change()

    def _save_choices(self) -> None:
        suggested = Path.home() / "choices.json"
        if path := choose_target(self, "Save these choices", suggested, _CHOICE_FILES):
            with self._saying_faults():
                save_choices(self._options, path)

    @contextmanager
    def _saying_faults(self) -> Iterator[None]:
        try:
            yield
        except TridentError as error:
            self.say(str(error))

    def _show(self, seen: Preview) -> None:
        for raw, choice in self.label_choices.items():
            if raw in _to_map(self._seen) + _to_map(seen):  # another choice of column may settle it
                self._mapping.setRowVisible(
                    choice, raw in _to_map(seen) or choice.value is not None
                )
        self._seen, noted = seen, seen.account.names
        for role, choice in self.roles.items():
            offered = [("(none)", ""), *((one_line(name, 40), name) for name in seen.columns)]
            choice.offer(offered, seen.roles.get(role, ""))
        self._show_parts(noted)
        self.as_authors.setChecked(seen.sheets_are_authors)
        self._form.setRowVisible(self.offsets, doccano.TITLE in noted.get(Heading.TOOL, ()))
        self._offer_mapping(_to_map(seen))
        self._fill_table(seen)
        scope = "" if seen.whole_file else "The import reads the whole file. Of its first rows, "
        status = f"{scope}{counted(len(seen.records), 'post')} can be read."
        refused = ""
        if seen.problems and not seen.fault:
            rows = counted(len(seen.problems), "row")
            refused = f"{rows} cannot be read. The first is {seen.problems[0]}."
        show_text(self.refused, without_flags(refused))
        taken = "\n".join([status, *seen.account.taken()])
        show_text(self.status, "" if seen.fault else without_flags(taken))
        show_text(self.left, without_flags("\n".join(seen.account.left())))
        self.say(seen.fault)
        self.accept_button.setEnabled(bool(seen.records) and not seen.fault)

    def _show_parts(self, noted: Mapping[Heading, list[str]]) -> None:
        """With nothing ticked, the reader's own guess is ticked again."""
        sheets = set(self._sheet_names) - set(noted.get(Heading.OTHER_SHEETS, ()))
        self.sheets.offer(self._sheet_names, self._options.sheets or sheets)
        guessed = noted.get(Heading.RECORDS, [TOP] if self._seen.cells else [])
        lists = self._options.records or guessed
        self.records.offer([*lists, *noted.get(Heading.OTHER_RECORDS, ())], lists)
        nested = Heading.RECORDS in noted or Heading.OTHER_RECORDS in noted
        self._form.setRowVisible(self._lists, nested and self.records.count() > 1)

    def _shown(self, text: str, length: int) -> str:
        return counted(len(text.split()), "word") if self._hide_text else one_line(text, length)

    def _fill_table(self, seen: Preview) -> None:
        if seen.fault or not seen.records:
            rows = [
                [self._shown(str(cells.get(name, "")), 80) for name in seen.columns]
                for cells in seen.cells
            ]
            self.table.fill([one_line(name, 40) for name in seen.columns], rows, widest=260)
            return
        rows = [
            [
                one_line(record.post.id, 20),
                one_line(record.post.author or "", 20),
                written(record.post.time),
                ", ".join(
                    filter(None, (level_name(record.answer, ""), *record.answer.scales.values()))
                ),
                self._shown(record.post.text, 140),
            ]
            for record in seen.records[:SHOWN_ROWS]
        ]
        self.table.fill(["Id", "Author", "Time", "Level", "Text"], rows, widest=150)

    def _offer_mapping(self, labels: Iterable[str]) -> None:
        codebook = self._input.options.codebook
        ratings = [Rating(scale.name, value) for scale in codebook.scales for value in scale.values]
        every = [("Evidence", EVIDENCE), *((str(n), str(n)) for n in (*codebook.entries, *ratings))]
        for raw in labels:
            if raw not in self.label_choices and len(self.label_choices) < MAX_MAPPED_LABELS:
                # A misspelt value of a scale can only be another of its values.
                scale = codebook.find_scale(raw.partition(":")[0]) if ":" in raw else None
                own = [pair for pair in every if not scale or pair[0].startswith(f"{scale.name}:")]
                targets = [("Choose…", None), ("Drop this label", ""), *own]
                self.label_choices[raw] = choice = Choice(f"Map {one_line(raw, 30)} to", targets)
                choice.activated.connect(partial(self._map_label, raw))
                self._mapping.addRow(label(one_line(raw, 20)), choice)
                self._mapping_box.show()
        for raw, choice in self.label_choices.items():
            choice.choose(self._options.label_map.get(raw))

    def _run_import(self) -> None:
        rater = self.rater.text().strip() or None
        try:
            self.report = self._import(self._input.using(self._options), rater, False)
        except RowsRefusedError as refusal:
            skip = self._ask_how_to_go_on(refusal.report)
            self.report = self._import(self._input.using(self._options), rater, skip)
        unseen = self.report.account.names.keys() - self._seen.account.names.keys()
        if lines := self.report.account.under(unseen - {Heading.PRESENT, Heading.ERASED}):
            inform(self, "Further on in the file", *map(without_flags, lines))

    def _ask_how_to_go_on(self, report: ImportReport) -> bool:
        """Whether to skip the refused rows. Those that are edited posts can come in instead."""
        self._offer_mapping(name.casefold() for p in report.problems for name in p.unknown_labels)
        title = f"{counted(report.refused, 'row')} cannot be taken, so nothing is imported yet"
        dialog = ProblemsDialog(self, title, report)
        if not dialog.run():
            raise CancelledError
        if dialog.new_versions.isChecked():
            self._options = replace(self._options, new_versions=True)
        return report.refused > report.edited or not dialog.new_versions.isChecked()

    def say(self, fault: str) -> None:
        super().say(without_flags(fault))

    def done(self, result: int) -> None:
        self.previewer.abandon()
        super().done(result)
