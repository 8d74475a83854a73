"""The open post, and what the reviewer says of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from trident_app.commands import with_key
from trident_app.editing import Editing, working_labels
from trident_app.session import Session
from trident_app.wellbeing import Sitting, cover_message
from trident_app.widgets.label_editor import LabelEditor
from trident_app.widgets.plain import (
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
from trident_app.widgets.timeline import Timeline, author_points
from trident_app.wording import action_line, clock, day, decision_line, level_name, one_line
from trident_core.domain.labels import Labels
from trident_core.domain.posts import GOLD, MAX_POST_CHARACTERS
from trident_core.domain.triage import explain
from trident_core.project.store import ADJUDICATED, CONFIRMED, DRAFT, SKIPPED, Case

NOTE_DELAY_MS = 500


class PostPanel(QWidget):
    command_asked = Signal(str)

    def __init__(self, session: Session, editing: Editing, sitting: Sitting) -> None:
        super().__init__()
        self._session, self._editing, self._sitting = session, editing, sitting
        self.key: int | None = None
        self.peeking = self._leaving = False
        self.title, self.details = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.timeline = Timeline()
        self.editor = LabelEditor()
        self.others = label(role="muted", wrap=True)
        self.state = label(role="muted")
        self.note = Field("Note", with_key("Note", "note"))
        self.note.setMaxLength(MAX_POST_CHARACTERS)

        def asks(title: str, command: str, role: str = "") -> QWidget:
            return button(with_key(title, command), lambda: self.command_asked.emit(command), role)

        self._history = asks("History", "history", "quiet")
        header = row(
            column(self.title, self.details, spacing=2), self.timeline, self._history, grow=0
        )
        buttons = (
            asks("Action", "action"),
            asks("Skip", "skip"),
            asks("Confirm", "confirm", "primary"),
        )
        footer = column(
            row(self.others, STRETCH, self.state, grow={0: 20}),
            row(self.note, *buttons, grow=0),
            spacing=5,
        )
        self._post = card(header, frame(role="rule"), self.editor, footer, grow=2)
        self.empty_message = label(role="muted")
        self._empty = card(STRETCH, row(STRETCH, self.empty_message, STRETCH), STRETCH)
        self.setLayout(column(self._post, self._empty))

        self._typing = QTimer(self, singleShot=True, interval=NOTE_DELAY_MS)
        self._typing.timeout.connect(self.save_note)
        self.note.textEdited.connect(self._note_edited)
        self.note.editingFinished.connect(self.save_note)
        self._note_changed = False
        self.editor.changed.connect(self._labels_changed)
        session.case_changed.connect(self._case_changed)
        session.scoring.scored.connect(self._scores_arrived)

    def open(self, key: int) -> None:
        self.save_note()
        session = self._session
        self.key, self.peeking = key, False
        self._editing.visit(key)
        session.scoring.put_first(key)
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
            self._editing.change_note(self.key, self.note.text())

    def refresh(self) -> None:
        if self.key is None:
            return
        session, mine = self._session, self._editing.mine(self.key)
        case = session.case(self.key)
        labels = working_labels(
            replace(case, annotations={}) if self.peeking else case, session.reviewer
        )
        decided = mine.status == CONFIRMED or case.adjudication is not None
        self.editor.present(
            labels, case.prediction, decided and not self.peeking, session.less_reliable
        )
        blind = "Blind mode: the model's answer and other people's labels are hidden."
        quotable = not self.editor.text.covered
        self.editor.explanation.setText(
            blind if session.blind else explain(case.prediction, session.cut, quotable)
        )
        if not self._note_changed and self.note.text() != mine.note:
            self.note.setText(mine.note)
        self._show_header(case)
        show_text(self.others, self._what_others_said(case))
        states = {
            CONFIRMED: f"✓ Confirmed {clock(mine.time)}",
            DRAFT: "Edited, not confirmed",
            SKIPPED: "Skipped",
        }
        untouched = "Not reviewed by you" if case.decision else "Not reviewed"
        state = states.get(mine.status, "✓ Adjudicated" if case.adjudication else untouched)
        if self.key in session.unsaved:
            state = "Not saved"
        self.state.setText(
            with_key("The model's answer. Back to yours", "peek") if self.peeking else state
        )
        self._history.setVisible(not session.blind)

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
        self.title.setText(one_line(post.author or post.id, 50))
        self.details.setText(" · ".join(parts + others[:2]) or "No author or time")
        self.details.setToolTip(tooltip("; ".join(others[:30])) if others else "")
        charted = len(history) > 1 and not session.blind
        self.timeline.set_points(
            author_points(session.index, case.key) if charted else (), case.key
        )
        self.timeline.setVisible(charted)

    def _what_others_said(self, case: Case) -> str:
        said = []
        for source, each in case.annotations.items():
            if source == GOLD and each.status != ADJUDICATED:
                said.append(f"Gold: {level_name(each.labels)}")
            elif source != self._session.reviewer and each.status in (CONFIRMED, ADJUDICATED):
                said.append(decision_line(each))
        return "  ·  ".join(said + [f"⚑ {action_line(action)}" for action in case.actions[-1:]])

    def _note_edited(self) -> None:
        self._note_changed = True
        self._typing.start()

    def _labels_changed(self, labels: Labels) -> None:
        if self.peeking:
            self.editor.hint(
                with_key("This is the model's answer. To edit, go back to yours", "peek")
            )
        elif self.key is not None:
            self._editing.change_labels(self.key, labels)

    def _case_changed(self, key: int) -> None:
        if key == self.key and not self._leaving:
            self.refresh()

    def _scores_arrived(self, keys: list[int]) -> None:
        if self.key in keys and not self._session.blind:
            if self.editor.text.covered:
                self._cover(self._session.case(self.key))
            self.refresh()
