"""Several unflagged posts at once, each whole, to be marked as screened."""

import time
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from trident_app.shell import commands
from trident_app.shell.commands import with_key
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
)
from trident_app.ui.wording import one_line, unscored_prose
from trident_core.reports.shown_text import ShownText
from trident_core.reports.wording import written
from trident_core.review.intents import Skip
from trident_core.review.skimming import next_page

LEAST_SECONDS = 1.0  # a quicker Enter is a slip
_CAUTION = (
    "The model flagged none of these, and it misses things. Read each one. Press its number to "
    "keep it for a full review. Screened posts get no labels."
)


class SkimView(QWidget):
    command_asked = Signal(object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.keeps: dict[int, QCheckBox] = {}
        self._shown_at = 0.0
        self.title, self.hint = label(role="title"), label(role="alert", wrap=True)
        self._posts = column(spacing=4)
        self.page = scrolling(column(self._posts, STRETCH))
        self.page.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.page.setAccessibleName("Posts to skim")
        back, self._mark = (
            button(with_key(title, command), partial(self.command_asked.emit, command), role)
            for title, command, role in (
                ("Back", commands.QUEUE, ""),
                ("Screened", commands.SCREEN, "primary"),
            )
        )
        footer = row(self.hint, back, self._mark, grow=0)
        self.setLayout(
            column(card(self.title, label(_CAUTION, "muted", wrap=True), self.page, footer, grow=2))
        )

    def turn_page(self) -> bool:
        """False if there is nothing to show."""
        self.clear()
        for number, case in enumerate(next_page(self._session), 1):
            post = case.post
            self.keeps[case.key] = keep = QCheckBox(f"Keep ({number})")
            keep.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            keep.setAccessibleName(f"Keep post {number} for a full review")
            about = " · ".join(
                filter(None, (one_line(post.author or post.id, 40), written(post.time)))
            )
            said = [ShownText(post.text).text.strip(), *unscored_prose(post).values()]
            text = label("\n".join(said), "post", wrap=True)
            top = row(label(about, "muted", wrap=True), keep, grow=0)
            self._posts.addWidget(frame(column(frame(role="rule"), top, text, spacing=4, margin=2)))
        left = int(self._session.index.inbox.skimmable.sum())
        self.title.setText(f"Skim: {len(self.keeps)} of {left:,} unflagged posts")
        self.page.verticalScrollBar().setValue(0)
        self.page.setFocus()
        self._shown_at = time.monotonic()
        return bool(self.keeps)

    def clear(self) -> None:
        empty(self._posts)
        self.keeps = {}
        self.hint.clear()

    def toggle(self, place: int) -> None:
        if place < len(self.keeps):
            list(self.keeps.values())[place].toggle()

    def save_kept(self) -> None:
        """As skipped, which sends them to a person."""
        for key, keep in self.keeps.items():
            if keep.isChecked():
                self._session.perform(key, Skip())

    def mark(self) -> bool:
        """Nothing is marked until the page has been shown to its end."""
        bar = self.page.verticalScrollBar()
        if time.monotonic() - self._shown_at < LEAST_SECONDS:
            self.hint.setText("These are new posts. Read them first.")
            return False
        self._shown_at = time.monotonic()
        if bar.value() < bar.maximum():
            bar.setValue(bar.value() + bar.pageStep() * 9 // 10)
            self.hint.setText("There was more below. Read on, then press Enter again.")
            return False
        self.save_kept()
        return self._session.screen(
            [key for key, keep in self.keeps.items() if not keep.isChecked()]
        )
