"""One person: their follow-up, and all that they wrote and that was done, by date."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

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


class _Line(QWidget):
    def __init__(self, open_post: Callable[[int], None]) -> None:
        super().__init__()
        self._key = 0
        self._when = label(role="muted")
        self._when.setFixedWidth(self.fontMetrics().horizontalAdvance("28 May 2026, 00:00") + 6)
        self._post = label(role="heading", wrap=True), label(wrap=True)
        self._work = label(wrap=True), label(role="muted", wrap=True)
        self._opener = button("Open", lambda: open_post(self._key), "quiet")
        line = row(self._when, column(*self._post, *self._work, spacing=2), self._opener, grow=1)
        for part in (self._when, self._opener):
            line.setAlignment(part, Qt.AlignmentFlag.AlignTop)
        self.setLayout(line)

    def present(self, entry: Entry | None, revealed: bool) -> None:
        post = work = "", ""
        if entry:
            self._key, title = entry.key, one_line(entry.title, 200)
            self._when.setText(entry.when)
            self._opener.setVisible(entry.is_post)
            self._opener.setAccessibleName(f"Open: {title}")
            if entry.is_post:
                words = one_line(entry.words, EXCERPT) or "(no text)"
                post = title, words if revealed else "Text hidden"
            else:
                work = title, f"“{ShownText(entry.words).text}”" if entry.words else ""
        for part, text in zip((*self._post, *self._work), (*post, *work), strict=True):
            show_text(part, text)
        self.setVisible(entry is not None)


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
        self._lines: list[_Line] = []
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
        if self.key is None:
            self._show_entries([])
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
        self._show_entries(story_of(cases, index))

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

    def _show_entries(self, entries: list[Entry]) -> None:
        """Lines are used again, since making and styling them is most of a step's time."""
        self.entries = entries
        while len(self._lines) < len(entries):
            self._lines.append(_Line(self.review_asked.emit))
            self._story.addWidget(self._lines[-1])
        revealed = self._session.preferences.reveal == "always"
        for line, entry in zip_longest(self._lines, entries):
            line.present(entry, revealed)

    def _show_earlier(self) -> None:
        self._most += POSTS_MORE
        self.refresh()
