"""A short list of names to tick."""

from collections.abc import Collection, Iterable, Mapping
from itertools import compress

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget

from trident_app.ui.wording import one_line


class TickList(QListWidget):
    def __init__(self, name: str, titles: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._titles = titles or {}
        self.setAccessibleName(name)
        self._names: list[str] = []

    def offer(self, names: Iterable[str], ticked: Collection[str]) -> None:
        """Names that were offered before stay."""
        with QSignalBlocker(self):
            for name in names:
                if name not in self._names:
                    self._names.append(name)
                    self.addItem(self._titles.get(name) or one_line(name, 60))
            for place, name in enumerate(self._names):
                state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
                self.item(place).setCheckState(state)
        self.setFixedHeight(self.sizeHintForRow(0) * min(max(self.count(), 1), 4) + 12)

    @property
    def ticked(self) -> tuple[str, ...]:
        states = (self.item(place).checkState() for place in range(self.count()))
        return tuple(compress(self._names, (state == Qt.CheckState.Checked for state in states)))
