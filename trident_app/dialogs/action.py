"""Records what was done about a post."""

from datetime import UTC, datetime

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QDateTimeEdit, QPlainTextEdit, QWidget

from trident_app.dialogs.base import Dialog
from trident_app.session import Session
from trident_app.widgets.plain import (
    STRETCH,
    Choice,
    Field,
    check_box,
    column,
    frame,
    label,
    row,
    scrolling,
)
from trident_app.wording import action_line, one_line, site_guidance
from trident_core.domain.posts import now
from trident_core.domain.triage import ACTIONS, OPEN_ACTIONS, Action
from trident_core.project.followup import record_action

DUE_HOURS = {"monitor": 7 * 24, "second opinion": 24, "escalated": 1}


class ActionDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, key: int, kind: str = "monitor") -> None:
        case = session.case(key)
        super().__init__(
            parent, f"Record an action on {one_line(case.post.id, 40)}", "Record", width=560
        )
        self._session, self._case = session, case
        last = case.actions[-1] if case.actions else None
        self.kind = Choice("Action", [(name.capitalize(), name) for name in ACTIONS], kind)
        self.owner = Field("Owner", text=last.owner if last and last.owner else session.reviewer)
        self.has_due = check_box("Has a due time", checked=True)
        self.due = QDateTimeEdit(calendarPopup=True, displayFormat="d MMM yyyy, HH:mm")
        self.due.setAccessibleName("Due")
        self.note = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="What was done, and what comes next"
        )
        self.note.setFixedHeight(80)
        guidance = scrolling(
            column(label(site_guidance(session.project), wrap=True), STRETCH, margin=10)
        )
        self.guidance = frame(column(guidance), "notice")
        self.guidance.setFixedHeight(190)
        if last:
            self.add(label(f"Now: {action_line(last)}", "muted", wrap=True))
        self.add_form(
            {
                "Action": self.kind,
                "Owner": self.owner,
                "Due": row(self.due, self.has_due, grow=0),
                "Note": self.note,
            }
        )
        self.add(self.guidance)
        self.kind.currentIndexChanged.connect(self._kind_changed)
        self.has_due.toggled.connect(self.due.setEnabled)
        self._kind_changed()
        self.kind.setFocus()
        self.attempt = self._record

    def _kind_changed(self) -> None:
        kind = self.kind.value
        self.has_due.setEnabled(kind in OPEN_ACTIONS)
        self.has_due.setChecked(kind in OPEN_ACTIONS)
        self.due.setDateTime(QDateTime.currentDateTime().addSecs(3600 * DUE_HOURS.get(kind, 0)))
        self.guidance.setVisible(kind == "escalated")
        self.adjustSize()

    def _record(self) -> None:
        session, case = self._session, self._case
        due = (
            datetime.fromtimestamp(self.due.dateTime().toSecsSinceEpoch(), UTC)
            if self.has_due.isChecked()
            else None
        )
        action = Action(
            case.post.id,
            self.kind.value,
            session.reviewer,
            now(),
            self.owner.text(),
            due,
            self.note.toPlainText().strip(),
        )
        record_action(session.project, case.key, action)
        session.note_change(case.key)
