"""Records what was done about a person, beside their post."""

from datetime import UTC, datetime
from itertools import pairwise

from PySide6.QtCore import QDateTime, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCompleter, QDateTimeEdit, QFrame, QGridLayout, QPlainTextEdit

from trident_app.ui.controls import (
    STRETCH,
    Choice,
    Field,
    button,
    check_box,
    column,
    frame,
    label,
    row,
    scrolling,
    show_text,
)
from trident_app.ui.dialog import ask
from trident_app.ui.form import Content, after_typing, agrees_to_discard
from trident_core.domain.errors import InputError
from trident_core.domain.followups import ActionKind, Outcome
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.project.unfinished import Form
from trident_core.reports.wording import site_guidance
from trident_core.review.following import closes, open_actions, usual_due, usual_kind
from trident_core.review.inbox import Band
from trident_core.review.intents import RecordAction
from trident_core.review.session import ReviewSession

_KINDS = [(each.capitalize(), each) for each in ActionKind if each is not ActionKind.MOVED]
_OUTCOMES = [("Choose how it ended…", None), *((each.capitalize(), each) for each in Outcome)]


class ActionForm(QFrame):
    """It opens on the follow-up as it stands, so that adding a note changes nothing else."""

    toggled = Signal()
    recorded = Signal()

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session = session
        self.key: int | None = None
        self._untouched: Content = {}
        self.kind, self.outcome = Choice("Action", _KINDS), Choice("Outcome", _OUTCOMES)
        self.owner = Field("Owner")
        self.has_due = check_box("Due", checked=True)
        self.due = QDateTimeEdit(calendarPopup=True, displayFormat="d MMM yyyy, HH:mm")
        self.due.setAccessibleName("Due")
        self.note = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="What was done, and what comes next"
        )
        self.note.setAccessibleName("Note of the action")
        self.note.setFixedHeight(3 * self.fontMetrics().height() + 14)
        self._site = label(wrap=True)
        self.guidance = frame(column(scrolling(column(self._site, STRETCH, margin=8))), "notice")
        self.guidance.setFixedHeight(6 * self.fontMetrics().height() + 18)
        self.fault, self._effect = label(role="alert", wrap=True), label(role="muted", wrap=True)
        self.record_button = button("Record (Ctrl+Enter)", self.record, "primary")
        self._open_fields = (label("Owner", "muted"), self.owner, self.has_due, self.due)
        self._closing_fields = (label("Outcome", "muted"), self.outcome)
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setHorizontalSpacing(8)
        grid.addWidget(label("Action", "muted"), 0, 0)
        grid.addWidget(self.kind, 1, 0)
        for place, part in enumerate(self._open_fields):
            grid.addWidget(part, place % 2, 1 + place // 2)
        for place, each in enumerate(self._closing_fields):
            grid.addWidget(each, place, 1, 1, 2)
        for left in range(3):
            grid.setColumnStretch(left, 1)
        cancel = button("Cancel (Esc)", self.cancel)
        buttons = row(self._effect, cancel, self.record_button, grow=0)
        self.setLayout(
            column(
                frame(role="rule"), self.guidance, grid, self.note, self.fault, buttons, spacing=6
            )
        )
        order = (self.kind, self.owner, self.has_due, self.due, self.outcome, self.note)
        for before, after in pairwise((*order, self.record_button, cancel)):
            self.setTabOrder(before, after)
        self.hide()

        for keys, slot in (
            ("Return; Enter; Ctrl+Return; Ctrl+Enter", self.record),
            ("Esc", self.cancel),
        ):
            shortcut = QShortcut(self)
            shortcut.setAutoRepeat(False)
            shortcut.setKeys(QKeySequence.listFromString(keys))
            shortcut.activated.connect(slot)
        self.owner.returnPressed.connect(self.record)
        self.kind.currentIndexChanged.connect(self._kind_changed)
        self.has_due.toggled.connect(self.due.setEnabled)
        self._typing = after_typing(
            self,
            self.keep_now,
            self.kind.currentIndexChanged,
            self.outcome.currentIndexChanged,
            self.owner.textChanged,
            self.has_due.toggled,
            self.due.dateTimeChanged,
            self.note.textChanged,
        )

    def present(self, key: int, kind: ActionKind | None = None) -> None:
        self.set_aside()
        session, self.key = self._session, key
        held = session.held(key)
        completer = QCompleter(session.shift.colleagues, self.owner)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.owner.setCompleter(completer)
        self.owner.setText(open_actions(held)[0].owner if held else session.reviewer)
        self.note.clear()
        self.outcome.choose(None)
        self.kind.choose(kind or usual_kind(session.case(key), held))
        self._kind_changed()
        self._site.setText(site_guidance(session.project.settings))
        self._untouched = self._content()
        if kept := session.unfinished(Form.ACTION, key):
            self._restore(kept | ({"kind": kind} if kind else {}))
        self.show()
        self.note.setFocus()  # in a list, the first letters of a note would choose something
        self.toggled.emit()
        self.keep_now()

    def resume(self, key: int) -> None:
        if key != self.key and self._session.unfinished(Form.ACTION, key):
            self.present(key)

    def keep_now(self) -> None:
        """Even untouched, if it would open a follow-up: the person would otherwise have none."""
        self._typing.stop()
        if self.key is not None:
            idle = self._content() == self._untouched and self._session.held(self.key)
            self._session.keep_unfinished(Form.ACTION, self.key, {} if idle else self._content())

    def set_aside(self) -> None:
        if self.key is not None:
            self.keep_now()
            self._close()

    def cancel(self) -> None:
        self.keep_now()
        if self._content() == self._untouched or agrees_to_discard(self):
            self._finish()

    def record(self) -> None:
        if (key := self.key) is None:
            return
        if not self._agrees_to_go_without(key):
            return
        typed = self._content()
        due = None if typed["due"] is None else datetime.fromtimestamp(typed["due"], UTC)
        # The field has no fractions of a second, and a kept deadline must stay the same one.
        kept = (a.due for a in open_actions(self._session.held(key)) if a.due)
        due = next((each for each in kept if each.replace(microsecond=0) == due), due)
        intent = RecordAction(
            self.kind.value, typed["owner"], due, typed["note"], self.outcome.value
        )
        try:
            self._session.perform(key, intent)
        except InputError as error:
            show_text(self.fault, str(error))
            (self.owner if self.kind.value.weight else self.outcome).setFocus()
        else:
            self._finish()
            self.recorded.emit()

    def _agrees_to_go_without(self, key: int) -> bool:
        """Asks before someone who may be in danger is left with no follow-up."""
        session, kind = self._session, self.kind.value
        case, held, index = session.case(key), session.held(key), session.index
        closing = closes(kind, case, held)
        if kind.weight or (held and not closing) or (closing and self.outcome.value is None):
            return True
        others = index.history_of(key)
        others = others[(others != key) & (not session.blind)]
        waiting = index.inbox.unattended | (index.inbox.unread & (index.inbox.bands <= Band.SEVERE))
        if count := int(waiting[others].sum()):
            why = f"They have {counted(count, 'urgent or severe post')} with no action yet."
        elif case.gravest.urgent and not held:
            why = "This post is urgent."
        else:
            return True
        return ask(self, "Leave this person with no follow-up?", why, f"Record “{kind}”", "Go back")

    def _finish(self) -> None:
        if self.key is not None:
            self._session.keep_unfinished(Form.ACTION, self.key, {})
            self._close()

    def _close(self) -> None:
        self.key = None
        self.hide()
        self.toggled.emit()

    def _content(self) -> Content:
        return {
            "kind": self.kind.value.value,
            "owner": self.owner.text(),
            "due": self.due.dateTime().toSecsSinceEpoch() if self.has_due.isChecked() else None,
            "outcome": self.outcome.value,
            "note": self.note.toPlainText(),
        }

    def _restore(self, content: Content) -> None:
        self.kind.choose(ActionKind(content["kind"]))
        self.owner.setText(content["owner"])
        self._show_due(content["due"])
        self.outcome.choose(content["outcome"])
        self.note.setPlainText(content["note"])

    def _show_due(self, seconds: float | None) -> None:
        self.has_due.setChecked(seconds is not None)
        self.due.setDateTime(QDateTime.fromSecsSinceEpoch(int(seconds or now().timestamp())))

    def _kind_changed(self) -> None:
        if self.key is None:
            return
        session, kind = self._session, self.kind.value
        case, held = session.case(self.key), session.held(self.key)
        due = usual_due(kind, case, held, session.project.settings.deadlines, now())
        closing = closes(kind, case, held)
        self._show_due(due.timestamp() if due else None)
        for part in self._open_fields:
            part.setVisible(kind.weight > 0)
        for each in self._closing_fields:
            each.setVisible(closing)
        self.guidance.setVisible(kind is ActionKind.ESCALATED)
        effect = "Closes" if closing else "Updates" if kind.weight else "Does not close"
        self._effect.setText(f"{effect} this person's follow-up." if held else "")
        show_text(self.fault, "")
