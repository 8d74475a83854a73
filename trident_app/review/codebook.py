"""The codebook beside the post: the definition in focus, and a search of all of them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.ui.controls import STRETCH, Field, card, column, frame, label, scrolling, show_text
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Codebook, Entry, find_level, find_timing, search_entries
from trident_core.domain.labels import Span


def kind_of(entry: Entry) -> str:
    if entry.values:
        return f"Scale · {entry.code}"
    if entry.code:
        return f"{'● Protective' if entry.protective else '▲ Risk'} factor · {entry.code}"
    if find_timing(entry.name) is not None:
        return "Timing"
    return "How to mark it" if find_level(entry.name) is None else "Risk level"


def title_of(entry: Entry) -> str:
    return entry.name[0].upper() + entry.name[1:]


class CodebookPanel(QWidget):
    def __init__(self, codebook: Codebook) -> None:
        super().__init__()
        self.less_reliable: frozenset[str] = frozenset()
        self._entries: list[Entry] = []
        self.title, self._kind = label(role="title", wrap=True), label(role="muted")
        self.definition, self._boundaries = label(wrap=True), label(role="muted", wrap=True)
        self.quote, self._warning = label(wrap=True), label(role="alert", wrap=True)
        self.quote.setContentsMargins(8, 6, 8, 6)
        self.quote.setProperty("role", "notice")
        self.search = Field(
            "Search the codebook", with_key("Search the codebook", commands.CODEBOOK)
        )
        self.search.setClearButtonEnabled(True)
        self.list = QListWidget()
        self.list.setAccessibleName("Codebook")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        parts = (
            self.title,
            self._kind,
            self.definition,
            self.quote,
            self._warning,
            self._boundaries,
        )
        body = card(
            scrolling(column(*parts, STRETCH, spacing=7)),
            frame(role="rule"),
            self.search,
            self.list,
            grow={0: 3, 3: 2},
        )
        self.setLayout(column(body))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.list.setFocus)
        self.list.currentRowChanged.connect(self._row_chosen)
        self.use_codebook(codebook)

    def use_codebook(self, codebook: Codebook) -> None:
        self._evidence = Entry("Evidence", codebook.evidence, "")
        self._all = (*(each for each in codebook.everything if not each.hidden), self._evidence)
        self._filter(self.search.text())
        self.show_entry(self._evidence.name)

    def show_entry(self, name: str, spans: Sequence[Span] = ()) -> None:
        entry = next((each for each in self._all if each.name == name), self._evidence)
        self.title.setText(title_of(entry))
        self._kind.setText(kind_of(entry))
        self.definition.setText(entry.definition)
        notes = {
            "Values": ", ".join(entry.values),
            "Boundaries": entry.boundaries,
            "Also this level": "\n".join(f"• {call}" for call in entry.close_calls),
            "Examples": "\n".join(f"• {one_line(each.text, 600)}" for each in entry.examples),
        }
        show_text(self._boundaries, "\n\n".join(f"{k}:\n{v}" for k, v in notes.items() if v))
        show_text(self.quote, "\n".join(f"“{one_line(span.text, 300)}”" for span in spans[:3]))
        weak = "The model is less reliable on this factor: its F1 is under 0.5, or not yet proven."
        show_text(self._warning, weak if name in self.less_reliable else "")

    def _filter(self, query: str) -> None:
        self.list.clear()
        self._entries = search_entries(query, self._all)
        for entry in self._entries:
            kind = kind_of(entry)
            mark = {"Timing": "Timing: ", "Scale": "Scale: "}.get(
                kind.split()[0], f"{kind[0]} " if entry.code else ""
            )
            self.list.addItem(mark + entry.name)
        if not self._entries:
            self.list.addItem("Nothing has those words.")
        elif query:
            self.list.setCurrentRow(0)

    def _row_chosen(self, place: int) -> None:
        if 0 <= place < len(self._entries):
            self.show_entry(self._entries[place].name)
