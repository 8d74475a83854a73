"""The open post, and what the reviewer says of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from trident_app.people.action import ActionForm
from trident_app.people.timeline import Timeline, author_points
from trident_app.review.context import context_of
from trident_app.review.label_editor import LabelEditor
from trident_app.review.wellbeing import Sitting, cover_message
from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    Field,
    button,
    card,
    centred_label,
    column,
    frame,
    label,
    row,
    show_text,
    tooltip,
)
from trident_app.ui.form import after_typing
from trident_app.ui.wording import one_line, unscored_prose
from trident_core.domain.annotations import GOLD, Status
from trident_core.domain.case import Case
from trident_core.domain.labels import Labels
from trident_core.domain.posts import MAX_POST_CHARACTERS, now
from trident_core.domain.triage import explain_case
from trident_core.project.lessons import Role
from trident_core.project.settings import Use
from trident_core.reports.wording import clock, hour_or_day, written
from trident_core.review.editing import draft_of, working_labels
from trident_core.review.following import usual_kind, wants_action
from trident_core.review.intents import LabelIntent, WriteNote


class PostPanel(QWidget):
    command_asked = Signal(object)

    def __init__(self, session: WindowSession, sitting: Sitting) -> None:
        super().__init__()
        self._session = session
        self._sitting = sitting
        self.key: int | None = None
        self.peeking = self.offering = self._leaving = False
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

        self._sighted = (
            asks("Person", commands.PERSON, "link"),
            asks("History", commands.HISTORY, "link"),
        )
        self._unsure = asks("Unsure", commands.UNSURE, "link")
        self._links = frame(column(*self._sighted, self._unsure, spacing=0))
        header = row(
            column(row(self.title, self.state, grow=0), self.details, spacing=2),
            self.timeline,
            self._links,
            grow=0,
        )
        buttons = (
            asks("Action", commands.ACTION),
            asks("Skip", commands.SKIP),
            asks("Confirm", commands.CONFIRM, "primary"),
        )
        self._footer = frame(row(self.note, *buttons, grow=0))
        self.offer = label(wrap=True)
        self._choices = (
            asks("Not now", commands.CONFIRM),
            asks("Action", commands.ACTION, "primary"),
        )
        self._go_on = asks("Go on", commands.CONFIRM, "primary")
        self._offer = frame(
            row(self.offer, *self._choices, self._go_on, margin=6, grow=0), "notice"
        )
        self.action = ActionForm(session)
        parts = (self.others, self.editor, self._footer, self._offer, self.action)
        self._post = card(header, frame(role="rule"), *parts, grow=3)
        self.empty_message = centred_label()
        self._empty = card(self.empty_message)
        self.setLayout(column(self._post, self._empty))

        self._typing = after_typing(self, self.save_note, self.note.textEdited)
        self.note.textEdited.connect(self._note_edited)
        self.note.editingFinished.connect(self.save_note)
        self._note_changed = False
        self._search = ""
        self.editor.asked.connect(self._perform)
        self.action.toggled.connect(self._arrange)
        session.case_changed.connect(self._case_changed)
        session.scoring.scored.connect(self._scores_arrived)

    def open(self, key: int, search: str) -> None:
        self.save_note()
        session = self._session
        self.action.set_aside()
        self.key, self.peeking, self.offering = key, False, False
        self._search = search
        session.visit(key)
        case = session.case(key)
        self._empty.hide()
        self._post.show()
        self.editor.text.set_text(case.post.text)
        self._cover(case)
        self.refresh()
        if spans := self.editor.labels.evidence:
            self.editor.text.view.go_to(spans[0])
        self.editor.text.view.show_found(search)
        self.resume_action()

    def resume_action(self) -> None:
        if self.key is not None and self.isVisible():
            self.action.resume(self.key)

    def offer_action(self) -> None:
        """Stays on a post just confirmed as urgent or severe, until the reviewer answers."""
        self.offering = True
        self.refresh()

    def close_post(self, message: str) -> None:
        self.save_note()
        self.action.set_aside()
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
            blind
            if session.blind
            else explain_case(shown, sensitivity, quotable) + self._unknown(case)
        )
        last = case.last_of(session.reviewer)
        if not self._note_changed and self.note.text() != (note := last.note if last else ""):
            self.note.setText(note)
        self._show_header(case)
        show_text(self.others, context_of(session, case, quotable, self._search))
        self.state.setText(self._state(case) + " · unsure" * bool(last and last.unsure))
        rating = session.blind or session.project.settings.use is Use.STUDY
        self._sighted[0].setVisible(not rating)
        self._sighted[1].setVisible(not session.blind)
        self._unsure.setVisible(rating)
        asking = "Your question for the lead" if last and last.unsure else "Note"
        self.note.setPlaceholderText(with_key(asking, commands.NOTE))
        self.offering &= case.standing.decision is not None and (
            self.is_practice or wants_action(case)
        )
        if self.offering:
            self._show_offer(case)
        self._arrange()

    @property
    def is_practice(self) -> bool:
        lesson = self._session.lessons.get(self.key or 0)
        return lesson is not None and lesson.role is Role.PRACTICE

    def _show_offer(self, case: Case) -> None:
        session = self._session
        for choice in self._choices:
            choice.setVisible(not self.is_practice)
        self._go_on.setVisible(self.is_practice)
        due = session.project.settings.deadlines.due(
            usual_kind(case, session.held(case.key)), case.gravest, now()
        )
        grave = "urgent" if case.gravest.urgent else "severe"
        offer = f"Confirmed as {grave}. Record an action? It would be due by {clock(due)}."
        self.offer.setText("Gold's labels are above the post." if self.is_practice else offer)

    def _arrange(self) -> None:
        acting = self.action.key is not None
        self.editor.controls.setVisible(not acting)
        self._offer.setVisible(self.offering and not acting)
        self._footer.setVisible(not self.offering and not acting)

    def _unknown(self, case: Case) -> str:
        """So that a missing chip is not read as the model's "no"."""
        if case.prediction is None or case.suggested.level is None:
            return ""
        codebook, known = self._session.project.codebook, case.prediction.own_labels
        names = [
            e.name
            for e in codebook.own_factors + codebook.scales
            if not e.hidden and e.name not in known
        ]
        return f" It does not know: {one_line(', '.join(names), 120)}." if names else ""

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
            return f"✓ Confirmed {hour_or_day(last.time or now())}"
        if decision and decision.is_ruling:
            return "✓ Adjudicated"
        if last and last.is_decision:
            return "Changed since your review"
        if decision:
            return "Not reviewed by you"
        return "Screened" if case.standing.screenings else "Not reviewed"

    def _cover(self, case: Case) -> None:
        labels = working_labels(case, self._session.reviewer)
        over_limit = not self._sitting.may_read(case.key, labels.level)
        if message := cover_message(self._session.preferences.reveal, labels, over_limit):
            self.editor.text.cover(message)

    def _show_header(self, case: Case) -> None:
        post, session = case.post, self._session
        history = session.index.history_of(case.key).tolist()
        parts = [written(post.time)] if post.time else []
        parts += [one_line(post.id, 40)] if post.author else []
        parts += (
            [f"post {history.index(case.key) + 1} of {len(history)}"] if len(history) > 1 else []
        )
        prose = {} if self.editor.text.covered or session.blind else unscored_prose(post)
        others = [*prose.values()] + [
            f"{one_line(name, 20)}: {one_line(str(value), 40)}"
            for name, value in post.extra.items()
            if value not in ("", None) and name not in prose
        ]
        gold = case.history.labels_of(GOLD)
        parts += [f"Gold: {gold.labels.summary}"] if gold and not gold.is_ruling else []
        self.title.setText(one_line(post.author or post.id, 50))
        parts += [one_line(each, 160) for each in others[:2]]
        self.details.setText(" · ".join(parts) or "No author or time")
        self.details.setToolTip(tooltip("; ".join(others[:30])) if others else "")
        charted = len(history) > 1 and not session.blind
        self.timeline.set_points(author_points(session, case.key) if charted else (), case.key)
        self.timeline.setVisible(charted)

    def _note_edited(self) -> None:
        self._note_changed = True

    def _perform(self, intent: LabelIntent) -> None:
        if self.peeking:
            self.editor.hint(
                with_key("This is the model's answer. To edit, go back to yours", commands.PEEK)
            )
        elif self.key is not None:
            self._session.perform(self.key, intent)

    def _case_changed(self, key: int) -> None:
        person = self._session.index.person
        if self.key is not None and person[key] == person[self.key] and not self._leaving:
            self.refresh()

    def _scores_arrived(self, keys: list[int]) -> None:
        if self.key in keys and not self._session.blind:
            if self.editor.text.covered:
                self._cover(self._session.case(self.key))
            self.refresh()
        elif self.key is not None and self.timeline.isVisible():
            self._show_header(self._session.case(self.key))
