"""Type a few letters, press Enter: the factor is added, or removed if the post has it."""

from collections.abc import Collection

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QWidget

from trident_app.ui.controls import Field, label
from trident_app.ui.dialog import Dialog
from trident_core.domain.codebook import Codebook, Entry, search_entries


class FactorPicker(Dialog):
    def __init__(
        self, parent: QWidget, codebook: Codebook, present: Collection[str], with_sentence: bool
    ) -> None:
        super().__init__(parent, "Add or remove a factor", "Add")
        self._factors = tuple(e for e in codebook.factors if not e.hidden or e.name in present)
        self._present = present
        self._again = "Add the sentence" if with_sentence else "Remove"
        self._entries: list[Entry] = []
        self.search = Field("Search factors", "Type a name, or words of a definition")
        self._list = QListWidget()
        self._list.setAccessibleName("Factors")
        self._list.setMinimumHeight(260)
        self._definition = label(role="muted", wrap=True)
        self._definition.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._definition.setMinimumHeight(4 * self.fontMetrics().height())
        self.add(self.search, self._list, self._definition)
        self.search.textChanged.connect(self._filter)
        self._list.currentRowChanged.connect(self._describe)
        self._list.itemDoubleClicked.connect(self.accept)
        self._filter("")

    @property
    def chosen(self) -> str | None:
        return self._entries[self._list.currentRow()].name if self._entries else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _filter(self, query: str) -> None:
        self._list.clear()
        self._entries = search_entries(query, self._factors)
        for entry in self._entries:
            has = "  ✓ on this post" if entry.name in self._present else ""
            self._list.addItem(f"{'●' if entry.protective else '▲'} {entry.name}{has}")
        self._list.setCurrentRow(0)
        self._describe()

    def _describe(self) -> None:
        entry = self._entries[self._list.currentRow()] if self._entries else None
        self._definition.setText(
            f"{entry.definition} {entry.boundaries}" if entry else "No factor has those words."
        )
        self.accept_button.setText(self._again if self.chosen in self._present else "Add")
        self.accept_button.setEnabled(entry is not None)
