"""The queue: its filters, the list, what is folded away under it, and progress."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from trident_app.review.filters import Filters
from trident_app.review.post_list import PostList
from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import button, card, column, frame, label, row
from trident_core.domain.annotations import Status
from trident_core.domain.text import counted
from trident_core.review.arrays import Keys, Mask
from trident_core.review.inbox import Band
from trident_core.review.queue import Order, QueueFilter, Show

_WAITED = "Not scored when sorted"  # rows keep their place when the model reaches them


class QueuePanel(QWidget):
    emptied = Signal()
    relisted = Signal()
    command_asked = Signal(object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.wanted = QueueFilter()
        self.list, self.filters = PostList(session, "Queue"), Filters(session)
        self.scope, self.home_button = (
            label(role="muted", wrap=True),
            button("", self.go_home, "quiet"),
        )
        self._away = frame(row(self.scope, self.home_button, spacing=4, grow=0))
        self._subset = ""
        self._detour_from: int | None = None
        self.sort_button = button(with_key("Sort again", commands.REFRESH), self.sort_again)
        self.unattended = button("", partial(self.show_view, Show.UNATTENDED), "warning")
        self.skim = button("", partial(self.command_asked.emit, commands.SKIM), "link")
        self.textless = button("", partial(self.show_view, Show.TEXTLESS), "link")
        self.set_aside = button("", self._screen_textless)
        self.progress, self._bar = label(role="muted", wrap=True), QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Posts dealt with")
        self.left_out = button("", self.home_button.click, "warning")
        self._links = self.left_out, self.unattended, self.skim, self.textless, self.set_aside
        parts = (
            self.filters,
            self._away,
            self.list,
            self.sort_button,
            column(*self._links, spacing=0),
            self._bar,
            self.progress,
        )
        self.setLayout(column(card(*parts, grow=2)))

        self.filters.typed.connect(self.apply)
        self.filters.entered.connect(self._finish_typing)
        self.filters.chosen.connect(self.sort_again)
        session.case_changed.connect(lambda _: self._show_counts())
        session.scoring.scored.connect(lambda _: self._went_stale())
        session.posts_arrived.connect(self._posts_arrived)

    @property
    def at_home(self) -> bool:
        return self.wanted == QueueFilter(status=self.filters.home, order=self.wanted.order)

    def reset(self) -> None:
        self.filters.offer()
        self.filters.only = None
        self.sort_again()

    def apply(self, keep_place: bool = True, guest: int | None = None) -> None:
        """The only thing that moves rows, and only the reviewer calls for it."""
        self.filters.typing.stop()
        session, before = self._session, self.list
        current = (
            int(before.keys[before.current_row]) if keep_place and before.current_row >= 0 else -1
        )
        self.wanted = self.filters.wanted()
        keys = session.queue(replace(self.wanted, guest=guest))
        self._detour_from = None
        self.list.set_keys(keys, self._headings(keys))
        subset = f"{self._subset}: " if self.wanted.only is not None else ""
        self.scope.setText(f"{subset}{len(keys):,} of {counted(len(session.index.keys), 'post')}")
        self.home_button.setText(
            "Back to the inbox" if self.filters.home is Show.INBOX else "Show all"
        )
        self._away.setVisible(not self.at_home)
        self.sort_button.hide()
        self._show_counts()
        if not len(keys):
            self.emptied.emit()
        elif not self.list.go_to_key(current):
            self.list.go_to_row(int(np.argmax(self.to_do()[keys])))
        self.relisted.emit()

    def sort_again(self) -> None:
        self.apply(keep_place=False)
        if not self.filters.more.isAncestorOf(self.focusWidget() or self):
            self.list.setFocus()

    def show_view(self, view: Show) -> None:
        self.filters.clear(view)
        self.apply(keep_place=False)
        self.list.setFocus()

    def go_home(self) -> None:
        self.show_view(self.filters.home)

    def show_only(self, title: str, keys: tuple[int, ...]) -> None:
        self.filters.clear(Show.ANY)
        self.filters.only, self._subset = keys, title
        self.sort_again()

    def empty_out(self) -> None:
        """Lets go of every post, before some are erased."""
        self._detour_from = None
        self.list.set_keys(np.array([], dtype=np.int64))
        self.emptied.emit()

    def open(self, key: int) -> None:
        """A post that has been dealt with joins the inbox as a guest, until the next sort."""
        if key not in self.list.keys:
            self.filters.clear(self.filters.home)
            self.apply(guest=key)
        self.list.go_to_key(key)

    def to_do(self) -> Mask:
        """What is left in a view that empties as one works, or else what one has not reviewed."""
        index, view = self._session.index, self.wanted.status
        empties = view in (Show.INBOX, Show.UNATTENDED, Show.TEXTLESS, Show.RAISED)
        return index.showing(view if empties else Show.TO_REVIEW)

    def go_on(self) -> bool:
        """To the next post that is left to do, round to the top if need be. Urgent ones first."""
        here = self.list.current_row
        left = np.flatnonzero(self.to_do()[self.list.keys])
        left = left[left != here]
        start = here if self._detour_from is None else min(here, self._detour_from)
        self._detour_from = None
        if not self._session.blind and self.filters.home is Show.INBOX:
            index = self._session.index
            urgent = index.inbox.unread_in(Band.URGENT) & ~index.own_status_is(Status.SKIPPED)
            if len(pressing := left[urgent[self.list.keys[left]]]):
                # One scored since the last sort lies far down, so the place is kept.
                left, self._detour_from = pressing, start
        if len(left):
            self.list.go_to_row(int(left[np.searchsorted(left, start) % len(left)]))
        return bool(len(left))

    def _headings(self, keys: Keys) -> dict[int, str]:
        if self.wanted.order is not Order.BANDS or self._session.blind:
            return {}
        found = np.unique(
            self._session.index.inbox.bands[keys], return_index=True, return_counts=True
        )
        return {
            int(first): f"{_WAITED if band == Band.WAITING else Band(band).title} · {count:,}"
            for band, first, count in zip(*found, strict=True)
        }

    def _finish_typing(self) -> None:
        self.apply()
        self.list.setFocus()

    def _screen_textless(self) -> None:
        if self._session.screen(self.list.keys.tolist()):
            self.go_home()

    def _posts_arrived(self) -> None:
        self.filters.offer()
        self._went_stale()

    def _went_stale(self) -> None:
        self.sort_button.setVisible(not self._session.blind)
        self._show_counts()

    def _show_counts(self) -> None:
        index, blind, view = self._session.index, self._session.blind, self.wanted.status
        links = {}
        if view is Show.INBOX:
            links = {
                self.skim: (with_key("Skim {} unflagged", commands.SKIM), index.inbox.skimmable),
                self.textless: ("Empty or removed: {}", index.showing(Show.TEXTLESS)),
            }
        elif view is Show.TEXTLESS:
            links = {self.set_aside: ("Mark these {} as screened", self.to_do()[self.list.keys])}
        if view is not Show.UNATTENDED and not blind and self.filters.home is Show.INBOX:
            unread = index.inbox.unread & (index.inbox.bands <= Band.SEVERE.value)
            links[self.unattended] = "Severe, with no action: {}", index.inbox.unattended
            links[self.left_out] = "Severe or urgent, in the inbox: {}", unread & (not self.at_home)
        for link in self._links:
            text, posts = links.get(link, ("", np.array([])))
            link.setText(text.format(f"{np.count_nonzero(posts):,}"))
            link.setVisible(bool(posts.any()))

        total, mine = len(index.keys), int(np.count_nonzero(index.reviewed))
        parts, done = [f"{mine:,} of {total:,} reviewed"], mine
        for title, status in (
            () if blind else (("more by others", Show.BY_OTHERS), ("screened", Show.SCREENED))
        ):
            if count := int(np.count_nonzero(index.showing(status))):
                parts.append(f"{count:,} {title}")
                done += count
        self._bar.setRange(0, max(1, total))
        self._bar.setValue(done)
        self.progress.setText(", ".join(parts))
