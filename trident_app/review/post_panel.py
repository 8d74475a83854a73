"""The open post, and what the reviewer says of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from trident_app.people.timeline import Timeline, author_points
from trident_app.review.label_editor import LabelEditor
from trident_app.review.wellbeing import Sitting, cover_message
from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    STRETCH,
    Field,
    button,
    card,
    column,
    frame,
    label,
    row,
    show_text,
    tooltip,
)
from trident_app.ui.form import TYPING_DELAY_MS
from trident_app.ui.wording import one_line, said_by
from trident_core.domain.annotations import GOLD, Status
from trident_core.domain.case import Case
from trident_core.domain.labels import Labels
from trident_core.domain.posts import MAX_POST_CHARACTERS
from trident_core.domain.triage import explain_case
from trident_core.reports.wording import action_line, clash_line, clock, day
from trident_core.review.editing import draft_of, working_labels
from trident_core.review.intents import LabelIntent, WriteNote


class PostPanel(QWidget):
    command_asked = Signal(object)

    def __init__(self, session: WindowSession, sitting: Sitting) -> None:
        super().__init__()
        self._session = session
        self._sitting = sitting
        self.key: int | None = None
        self.peeking = self._leaving = False
        self.title, self.details = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.timeline = Timeline()
        self.editor = LabelEditor(session.project.codebook)
        self.others = label(role="notice", wrap=True)
        self.others.setContentsMargins(8, 3, 8, 3)
        self.state = label(role="muted")
        self.note = Field("Note", with_key("Note", commands.NOTE))
        self.note.setMaxLength(MAX_POST_CHARACTERS)

        def asks(title: str, command: commands.Command, role: str = "") -> QWidget:
            return button(with_key(title, command), lambda: self.command_asked.emit(command), role)

        self._history = asks("History", commands.HISTORY, "quiet")
        header = row(
            column(row(self.title, self.state, grow=0), self.details, spacing=2),
            self.timeline,
            self._history,
            grow=0,
        )
        buttons = (
            asks("Action", commands.ACTION),
            asks("Skip", commands.SKIP),
            asks("Confirm", commands.CONFIRM, "primary"),
        )
        footer = row(self.note, *buttons, grow=0)
        self._post = card(header, frame(role="rule"), self.others, self.editor, footer, grow=3)
        self.empty_message = label(role="muted")
        self._empty = card(STRETCH, row(STRETCH, self.empty_message, STRETCH), STRETCH)
        self.setLayout(column(self._post, self._empty))

        self._typing = QTimer(self, singleShot=True, interval=TYPING_DELAY_MS)
        self._typing.timeout.connect(self.save_note)
        self.note.textEdited.connect(self._note_edited)
        self.note.editingFinished.connect(self.save_note)
        self._note_changed = False
        self.editor.asked.connect(self._perform)
        session.case_changed.connect(self._case_changed)
        session.scoring.scored.connect(self._scores_arrived)

    def open(self, key: int) -> None:
        self.save_note()
        session = self._session
        self.key, self.peeking = key, False
        session.visit(key)
        case = session.case(key)
        self._empty.hide()
        self._post.show()
        self.editor.text.set_text(case.post.text)
        self._cover(case)
        self.refresh()
        if spans := self.editor.labels.evidence:
            self.editor.text.view.go_to(spans[0])

    def close_post(self, message: str) -> None:
        self.save_note()
        self.key = None
        self.editor.text.set_text("")
        self.editor.present(Labels(None, (), ()), None, decided=False)
        for text in (self.title, self.details, self.others, self.editor.explanation):
            text.clear()
        self.empty_message.setText(message)
        self._post.hide()
        self._empty.show()

    @contextmanager
    def leaving(self) -> Iterator[None]:
        """Spares drawing a post again that is about to be replaced."""
        key, self._leaving = self.key, True
        try:
            yield
        finally:
            self._leaving = False
            if self.key == key:
                self.refresh()

    def peek(self) -> None:
        self.peeking = not self.peeking
        self.refresh()

    def save_note(self) -> None:
        self._typing.stop()
        if self._note_changed and self.key is not None:
            self._note_changed = False
            self._session.perform(self.key, WriteNote(self.note.text()))

    def refresh(self) -> None:
        if self.key is None:
            return
        session, case = self._session, self._session.case(self.key)
        shown = replace(case, annotations=()) if self.peeking else case
        draft, decided = draft_of(shown, session.reviewer), shown.standing.labels
        self.editor.present(
            working_labels(shown, session.reviewer),
            case.prediction,
            decided.level is not None,
            session.less_reliable,
            timing_chosen=(draft.labels.over(decided) if draft else decided).timing is not None,
        )
        blind = "Blind mode: the model's answer and other people's labels are hidden."
        sensitivity, quotable = session.project.settings.sensitivity, not self.editor.text.covered
        self.editor.explanation.setText(
            blind if session.blind else explain_case(shown, sensitivity, quotable)
        )
        last = case.last_of(session.reviewer)
        if not self._note_changed and self.note.text() != (note := last.note if last else ""):
            self.note.setText(note)
        self._show_header(case)
        show_text(self.others, self._what_stands(case))
        self.state.setText(self._state(case))
        self._history.setVisible(not session.blind)

    def _state(self, case: Case) -> str:
        reviewer, decision = self._session.reviewer, case.standing.decision
        last, draft = case.last_of(reviewer), draft_of(case, reviewer)
        if self.peeking:
            return with_key("The model's answer. Back to yours", commands.PEEK)
        if any(step.key == case.key for step in self._session.unsaved):
            return "Not saved"
        if draft and draft.status is Status.SKIPPED:
            return "Skipped"
        if draft and (draft.labels.assessed or not decision):
            return "Edited, not confirmed"
        if last and last in case.standing.decisions:
            return f"✓ Confirmed {clock(last.time)}"
        if decision and decision.is_ruling:
            return "✓ Adjudicated"
        if last and last.is_decision:
            return "Changed since your review"
        return "Not reviewed by you" if decision else "Not reviewed"

    def _cover(self, case: Case) -> None:
        labels = working_labels(case, self._session.reviewer)
        over_limit = not self._sitting.may_read(case.key, labels.level)
        if message := cover_message(self._session.preferences.reveal, labels, over_limit):
            self.editor.text.cover(message)

    def _show_header(self, case: Case) -> None:
        post, session = case.post, self._session
        history = session.index.history_of(case.key).tolist()
        parts = [one_line(post.id, 40)] if post.author else []
        parts += (
            [f"post {history.index(case.key) + 1} of {len(history)}"] if len(history) > 1 else []
        )
        parts += [day(post.time)] if post.time else []
        others = [
            f"{one_line(name, 20)}: {one_line(str(value), 40)}"
            for name, value in post.extra.items()
            if value not in ("", None)
        ]
        gold = case.history.labels_of(GOLD)
        parts += [f"Gold: {gold.labels.summary}"] if gold and not gold.is_ruling else []
        self.title.setText(one_line(post.author or post.id, 50))
        self.details.setText(" · ".join(parts + others[:2]) or "No author or time")
        self.details.setToolTip(tooltip("; ".join(others[:30])) if others else "")
        charted = len(history) > 1 and not session.blind
        self.timeline.set_points(author_points(session, case.key) if charted else (), case.key)
        self.timeline.setVisible(charted)

    def _what_stands(self, case: Case) -> str:
        """All of other people's work that confirming would replace, with their notes."""
        standing, me = case.standing, self._session.reviewer
        in_view = case.before_a_ruling
        # One's own draft or lone decision is in the buttons already.
        own_matters = len(in_view) > 1
        said = {a.uid: a for a in in_view if a.source != me or (own_matters and a.is_decision)}
        lines = [said_by(each) for each in said.values()]
        if standing.differing:
            lines.append("These differ until someone adjudicates, in Compare.")
        for source in case.sources:
            last = case.last_of(source)
            if last and last.note and last.uid not in said and source not in (me, GOLD):
                lines.append(f"{source} noted: “{one_line(last.note, 160)}”")
        if action := standing.action:
            lines.append(f"⚑ {action_line(action)}. {clash_line(case)}".strip(" ."))
        return "\n".join(lines)

    def _note_edited(self) -> None:
        self._note_changed = True
        self._typing.start()

    def _perform(self, intent: LabelIntent) -> None:
        if self.peeking:
            self.editor.hint(
                with_key("This is the model's answer. To edit, go back to yours", commands.PEEK)
            )
        elif self.key is not None:
            self._session.perform(self.key, intent)

    def _case_changed(self, key: int) -> None:
        if key == self.key and not self._leaving:
            self.refresh()

    def _scores_arrived(self, keys: list[int]) -> None:
        if self.key in keys and not self._session.blind:
            if self.editor.text.covered:
                self._cover(self._session.case(self.key))
            self.refresh()
        elif self.key is not None and self.timeline.isVisible():
            self._show_header(self._session.case(self.key))
