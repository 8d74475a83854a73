"""Records what was done about a post."""

from datetime import UTC, datetime, timedelta
from functools import partial

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QDateTimeEdit, QPlainTextEdit, QWidget

from trident_app.ui.controls import (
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
from trident_app.ui.form import Content, FormDialog
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Timing
from trident_core.domain.followups import ActionKind
from trident_core.domain.posts import now
from trident_core.project.unfinished import Form
from trident_core.reports.wording import action_line, clash_line, site_guidance
from trident_core.review.intents import RecordAction
from trident_core.review.session import ReviewSession

DUE_HOURS = {ActionKind.MONITOR: 7 * 24, ActionKind.SECOND_OPINION: 24, ActionKind.ESCALATED: 1}


class ActionDialog(FormDialog):
    """It opens on the follow-up as it stands, so that adding a note changes nothing else."""

    def __init__(
        self, parent: QWidget, session: ReviewSession, key: int, kind: ActionKind | None = None
    ) -> None:
        case = session.case(key)
        title = f"Record an action on {one_line(case.post.id, 40)}"
        keep = partial(session.keep_unfinished, Form.ACTION, key)
        super().__init__(parent, title, "Record", keep, width=560)
        self._session = session
        self._key = key
        self._last = last = case.standing.action
        urgent = case.raised.over(case.labels).timing is Timing.NOW
        usual = ActionKind.ESCALATED if urgent else ActionKind.MONITOR
        first = kind or (last.kind if last and last.is_open else usual)
        self.kind = Choice(
            "Action",
            [(each.capitalize(), each) for each in ActionKind if each is not ActionKind.MOVED],
            first,
        )
        self.owner = Field("Owner", text=last.owner if last and last.owner else session.reviewer)
        self.has_due = check_box("Has a due time", checked=True)
        self.due = QDateTimeEdit(calendarPopup=True, displayFormat="d MMM yyyy, HH:mm")
        self.due.setAccessibleName("Due")
        self.note = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="What was done, and what comes next"
        )
        self.note.setFixedHeight(80)
        words = label(site_guidance(session.project.settings), wrap=True)
        self.guidance = frame(column(scrolling(column(words, STRETCH, margin=10))), "notice")
        self.guidance.setFixedHeight(190)
        for each in case.standing.actions:
            note = f": {one_line(each.note, 200)}" if each.note else ""
            self.add(label(f"{each.by} recorded {action_line(each)}{note}", "muted", wrap=True))
        if clash := clash_line(case):
            self.add(label(clash, "alert", wrap=True))
        due = row(self.due, self.has_due, grow=0)
        self.add_form({"Action": self.kind, "Owner": self.owner, "Due": due, "Note": self.note})
        self.add(self.guidance)
        QWidget.setTabOrder(self.note, self.accept_button)

        self.kind.currentIndexChanged.connect(self._kind_changed)
        self.has_due.toggled.connect(self.due.setEnabled)
        self._kind_changed()
        self.watch(
            session.unfinished(Form.ACTION, key),
            self.kind.currentIndexChanged,
            self.owner.textChanged,
            self.has_due.toggled,
            self.due.dateTimeChanged,
            self.note.textChanged,
        )
        self.kind.setFocus()
        self.attempt = self._record

    def content(self) -> Content:
        return {
            "kind": self.kind.value.value,
            "owner": self.owner.text(),
            "due": self.due.dateTime().toSecsSinceEpoch() if self.has_due.isChecked() else None,
            "note": self.note.toPlainText(),
        }

    def restore(self, content: Content) -> None:
        self.kind.choose(ActionKind(content["kind"]))
        self.owner.setText(content["owner"])
        self._show_due(content["due"])
        self.note.setPlainText(content["note"])

    def _show_due(self, seconds: float | None) -> None:
        self.has_due.setChecked(seconds is not None)
        self.due.setDateTime(QDateTime.fromSecsSinceEpoch(int(seconds or now().timestamp())))

    def _kind_changed(self) -> None:
        kind, last = self.kind.value, self._last
        due = now() + timedelta(hours=DUE_HOURS[kind]) if kind.weight else None
        if due and last and last.kind is kind:
            due = last.due
        self.has_due.setEnabled(kind.weight > 0)
        self._show_due(due.timestamp() if due else None)
        self.guidance.setVisible(kind is ActionKind.ESCALATED)
        self.adjustSize()

    def _record(self) -> None:
        typed, last = self.content(), self._last
        due = None if typed["due"] is None else datetime.fromtimestamp(typed["due"], UTC)
        if due and last and last.due and due == last.due.replace(microsecond=0):
            due = last.due
        action = RecordAction(self.kind.value, typed["owner"], due, typed["note"])
        self._session.perform(self._key, action)
