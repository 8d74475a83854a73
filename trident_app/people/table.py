"""A row for each person. It holds only numbers, and words are made as rows are drawn."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from trident_app.ui import theme
from trident_app.ui.controls import as_text_table
from trident_app.ui.wording import LEVEL_NAMES, one_line
from trident_core.domain.followups import ActionKind
from trident_core.domain.posts import now
from trident_core.project.storage.schema import moment
from trident_core.reports.wording import due_in, person_name
from trident_core.review.arrays import NEVER, NOT_SCORED, Keys
from trident_core.review.inbox import Band
from trident_core.review.people import People
from trident_core.review.session import ReviewSession

Index = QModelIndex | QPersistentModelIndex
# Each title, with the widest text that its column should show whole.
_COLUMNS = {
    "Person": "",
    "Latest": "● Behavior ▲",
    "Highest": "● Behavior",
    "Unread": "10, urgent",
    "Follow-up": "Urgent, no action",
    "Owner": "Demo reviewer",
    "Due": "99 min overdue",
}
_WORDS, _COLOUR = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ForegroundRole
_KINDS = {kind.weight: kind.capitalize() for kind in ActionKind}


class PeopleModel(QAbstractTableModel):
    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session = session
        self.people: People | None = None
        self.listed: Keys = np.array([], dtype=np.int64)

    def present(self, people: People | None, listed: Keys) -> None:
        self.beginResetModel()
        self.people, self.listed = people, listed
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.listed)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        titled = role == _WORDS and orientation == Qt.Orientation.Horizontal
        return list(_COLUMNS)[section] if titled else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _WORDS:
            return self.cell(index.row(), index.column())[0]
        if role == _COLOUR and self.cell(index.row(), index.column())[1]:
            return QColor(theme.current().alert)
        return None

    def cell(self, row: int, column: int) -> tuple[str, bool]:
        """Its words, and whether they call for attention."""
        people, index, person = self.people, self._session.index, self.listed[row]
        assert people is not None
        holder, due = int(people.holder[person]), int(people.due[person])
        match list(_COLUMNS)[column]:
            case "Person" if person < len(index.authors):
                return one_line(index.authors[person], 60), False
            case "Person":
                post = self._session.case(int(people.latest[person])).post
                return one_line(person_name(post), 60), False
            case "Latest":
                return self._level(people.latest[person]) + " ▲" * bool(people.rose[person]), False
            case "Highest":
                return self._level(people.highest[person]), False
            case "Unread" if unread := people.unread[person]:
                band = Band(people.band[person])
                grave = f", {band.title.lower()}" if band <= Band.SEVERE else ""
                return f"{unread:,}{grave}", band is Band.URGENT
            case "Follow-up" if holder:
                return _KINDS[int(index.standing["weight"][holder])], False
            case "Follow-up" if people.unattended[person]:
                return "Urgent, no action" if people.urgent[person] else "No action yet", True
            case "Owner" if holder:
                return one_line(index.owners.get(holder) or "", 40), False
            case "Due" if due != NEVER:
                return due_in(moment(due)), moment(due) < now()
        return "", False

    def _level(self, key: int) -> str:
        index = self._session.index
        self._session.shift.note_shown([int(key)])
        if (decided := int(index.decided_level[key])) >= 0:
            return f"● {LEVEL_NAMES[decided]}"
        suggested = int(index.model_level[key])
        return f"○ {LEVEL_NAMES[suggested]}" if suggested >= 0 else LEVEL_NAMES[NOT_SCORED]


class PeopleTable(QTableView):
    def __init__(self, model: PeopleModel) -> None:
        super().__init__()
        self.setAccessibleName("People")
        self.setModel(model)
        as_text_table(self)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(70)
        for left, widest in enumerate(_COLUMNS.values()):
            self.setColumnWidth(left, self.fontMetrics().horizontalAdvance(widest) + 20)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would make the words of every row."""
