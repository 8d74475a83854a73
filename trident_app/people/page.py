"""One person: their follow-up, and all that they wrote and that was done, by date."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from trident_app.people.action import ActionForm
from trident_app.people.timeline import Timeline, author_points
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    STRETCH,
    button,
    card,
    column,
    empty,
    frame,
    label,
    row,
    scrolling,
    show_text,
)
from trident_app.ui.wording import one_line
from trident_core.domain.followups import ActionKind
from trident_core.domain.text import counted
from trident_core.project.unfinished import Form
from trident_core.reports.shown_text import ShownText
from trident_core.reports.story import Entry, story_of
from trident_core.reports.wording import action_line, clash_line, lines, person_name
from trident_core.review.following import open_actions

POSTS_AT_FIRST, POSTS_MORE = 12, 60
EXCERPT = 240


class PersonPage(QWidget):
    review_asked = Signal(int)
    summary_asked = Signal(int)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.key: int | None = None
        self.entries: list[Entry] = []
        self._most = POSTS_AT_FIRST
        self.title, self._count = label(role="title", wrap=True), label(role="muted")
        self.follow_up = label(role="notice", wrap=True)
        self.follow_up.setContentsMargins(8, 4, 8, 4)
        self.timeline = Timeline()
        self._story = column(spacing=10)
        self._earlier = button("Show earlier posts", self._show_earlier, "quiet")
        self._scroll = scrolling(column(self._story, self._earlier, STRETCH))
        self.action = ActionForm(session)
        self._update = button("Follow up…", self.act)
        self._resolve = button("Resolve…", partial(self.act, ActionKind.RESOLVED))
        summary = button("Summary…", lambda: self.summary_asked.emit(self.key))
        self._buttons = frame(row(summary, STRETCH, self._update, self._resolve))
        header = row(column(self.title, self._count, spacing=2), self.timeline, grow=0)
        parts = (
            header,
            self.follow_up,
            frame(role="rule"),
            self._scroll,
            self.action,
            self._buttons,
        )
        self.setLayout(column(card(*parts, grow=3)))
        self.timeline.opened.connect(lambda _, key: self.review_asked.emit(key))
        self.action.toggled.connect(lambda: self._buttons.setVisible(self.action.key is None))

    def present(self, key: int | None) -> None:
        """`key` is any of the person's posts."""
        self.action.set_aside()
        self.key, self._most = key, POSTS_AT_FIRST
        self.setVisible(key is not None)
        self.refresh()
        self._scroll.verticalScrollBar().setValue(0)

    def refresh(self) -> None:
        empty(self._story)
        if self.key is None:
            return
        session, index = self._session, self._session.index
        history, held = index.history_of(self.key), session.held(self.key)
        # However old, a post with an action or a grave decision is part of the story.
        notable = history[(index.attended | index.inbox.unattended)[history]]
        keys = {
            *history[-self._most :].tolist(),
            *notable[-self._most :].tolist(),
            *(c.key for c in held),
        }
        cases = session.project.cases([k for k in history.tolist() if k in keys], session.model)
        session.shift.note_shown(keys)
        self.title.setText(one_line(person_name(cases[0].post), 50))
        unread = int(index.inbox.unread[history].sum())
        self._count.setText(f"{counted(len(history), 'post')}, {unread:,} unread")
        self.timeline.set_points(author_points(session, int(history[-1])))
        state = [f"⚑ {action_line(action)}" for action in open_actions(held)]
        show_text(self.follow_up, lines(*state, *map(clash_line, held)))
        self._update.setText("Add a note or update…" if held else "Follow up…")
        self._resolve.setVisible(bool(held))
        self._earlier.setVisible(len(cases) < len(history))
        self.entries = story_of(cases, index)
        for entry in self.entries:
            self._story.addWidget(self._line(entry))

    def act(self, kind: ActionKind | None = None) -> None:
        """On a half-made action, else their severe post that has none, else where it stands."""
        if self.key is None:
            return
        session, index = self._session, self._session.index
        history = index.history_of(self.key)[::-1]
        begun = [key for key in history.tolist() if session.unfinished(Form.ACTION, key)]
        wanting = history[index.inbox.unattended[history]].tolist() if kind is None else []
        held = [case.key for case in session.held(self.key)]
        self.action.present([*begun, *wanting, *held, int(history[0])][0], kind)

    def _line(self, entry: Entry) -> QWidget:
        when = label(entry.when, "muted")
        when.setFixedWidth(self.fontMetrics().horizontalAdvance("28 May 2026, 00:00") + 6)
        if not entry.is_post:
            words = f"“{ShownText(entry.words).text}”" if entry.words else ""
        elif self._session.preferences.reveal == "always":
            words = one_line(entry.words, EXCERPT) or "(no text)"
        else:
            words = "Text hidden"
        said = [label(one_line(entry.title, 200), "heading" * entry.is_post, wrap=True)]
        said += [label(words, "" if entry.is_post else "muted", wrap=True)] if words else []
        line = row(when, column(*said, spacing=2), grow=1)
        line.setAlignment(when, Qt.AlignmentFlag.AlignTop)
        if entry.is_post:
            opener = button("Open", partial(self.review_asked.emit, entry.key), "quiet")
            opener.setAccessibleName(f"Open: {one_line(entry.title)}")
            line.addWidget(opener, 0, Qt.AlignmentFlag.AlignTop)
        return frame(line)

    def _show_earlier(self) -> None:
        self._most += POSTS_MORE
        self.refresh()
