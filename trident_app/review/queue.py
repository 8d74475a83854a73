"""The queue: search, filters, the list and progress."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCompleter, QGridLayout, QProgressBar, QWidget

from trident_app.review.post_list import PostList
from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, Field, button, card, column, frame, label, row
from trident_app.ui.wording import LEVEL_NAMES
from trident_core.domain.text import counted
from trident_core.review.queue import NOT_SCORED, Order, QueueFilter, Show

SEARCH_DELAY_MS = 180
_STATUSES = {
    "Any status": Show.ANY,
    "To review": Show.TO_REVIEW,
    "Reviewed by you": Show.REVIEWED,
    "Skipped": Show.SKIPPED,
    "Urgent": Show.URGENT,
    "Raised, unconfirmed": Show.RAISED,
    "People differ": Show.DIFFERING,
    "Second look": Show.SECOND_LOOK,
    "Open follow-up": Show.FOLLOWED,
    "Reviewed by others": Show.BY_OTHERS,
}
_ORDERS = {
    "By priority": Order.RISK,
    "By author": Order.AUTHOR,
    "Newest first": Order.NEWEST,
    "As imported": Order.IMPORTED,
}
_BLIND_ORDERS = {"Shuffled": Order.RISK, "By author": Order.AUTHOR, "Newest first": Order.NEWEST}


class QueuePanel(QWidget):
    emptied = Signal()
    relisted = Signal()

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._only: tuple[int, ...] | None = None
        self.list = PostList(session, "Queue")
        self.search = Field("Search posts", with_key("Search", commands.SEARCH))
        self.search.setClearButtonEnabled(True)
        self.level = Choice(
            "Level",
            [
                ("Any level", None),
                *((name, level) for level, name in reversed(LEVEL_NAMES.items())),
            ],
        )
        self.factor = Choice(
            "Factor",
            [("Any factor", ""), *((name, name) for name in session.project.codebook.factor_names)],
        )
        self.factor.view().setMinimumWidth(320)
        self.status, self.order = Choice("Status"), Choice("Order")
        self.author = Field("Author", "Any author")
        self.author.setClearButtonEnabled(True)
        grid = QGridLayout()
        grid.setSpacing(6)
        filters = (self.status, self.author, self.level, self.factor)
        for place, part in enumerate(filters):
            grid.addWidget(part, *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
        grid.setContentsMargins(0, 0, 0, 0)
        self._filters = frame(grid)
        self._filters.hide()
        self.filters_button = button("Filters", self._toggle_filters)
        self.filters_button.setCheckable(True)

        self.scope, self.subset = label(role="muted", wrap=True), label(wrap=True)
        self.clear_button = button("Show all", self.clear_filters, "quiet")
        self.unscored_button = button("", self._show_unscored, "quiet")
        self.sort_button = button("", self.sort_again, "primary")
        self.progress, self._bar = label(role="muted", wrap=True), QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Posts reviewed")
        top = (
            row(self.search, self.filters_button, spacing=6),
            self._filters,
            self.subset,
            row(self.scope, self.clear_button, self.order, spacing=4, grow=0),
        )
        bottom = (self.sort_button, self.unscored_button, self._bar, self.progress)
        self.setLayout(column(card(*top, self.list, *bottom, grow=len(top))))

        self._typing = QTimer(self, singleShot=True, interval=SEARCH_DELAY_MS)
        self._typing.timeout.connect(self.apply)
        for field in (self.search, self.author):
            field.textChanged.connect(self._typed)
            field.returnPressed.connect(self._finish_typing)
        for choice in (self.level, self.factor, self.status, self.order):
            choice.activated.connect(self.sort_again)
        session.case_changed.connect(lambda _: self._show_progress())
        session.scoring.scored.connect(lambda _: self._scores_arrived())

    def reset(self) -> None:
        """Offers only what the mode allows: in blind mode a filter would give the model away."""
        session = self._session
        statuses = [
            pair for pair in _STATUSES.items() if pair[1].allowed_blind or not session.blind
        ]
        self.status.offer(statuses, self.status.value)
        self.status.view().setMinimumWidth(200)
        self.order.offer((_BLIND_ORDERS if session.blind else _ORDERS).items(), self.order.value)
        for choice in (self.level, self.factor):
            choice.setVisible(not session.blind)
            if session.blind:
                choice.setCurrentIndex(0)
        self._only = None
        completer = QCompleter(session.index.authors, self.author)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.author.setCompleter(completer)
        self.sort_again()

    def wanted(self) -> QueueFilter:
        return QueueFilter(
            self.search.text(),
            self.level.value,
            self.factor.value,
            self.status.value,
            self.author.text().strip(),
            self.order.value,
            self._only,
        )

    def apply(self, keep_place: bool = True) -> None:
        """The only thing that moves rows, and only the reviewer calls for it."""
        self._typing.stop()
        session, wanted, before = self._session, self.wanted(), self.list
        current = (
            int(before.keys[before.current_row]) if keep_place and before.current_row >= 0 else -1
        )
        keys = session.queue(wanted)
        self.list.set_keys(keys, by_author=wanted.order is Order.AUTHOR)
        filtered = replace(wanted, order=Order.RISK) != QueueFilter()
        total = len(session.index.keys)
        self.scope.setText(f"{len(keys):,} of {total:,}" if filtered else counted(total, "post"))
        self.subset.setVisible(self._only is not None)
        self.clear_button.setVisible(filtered)
        self.sort_button.hide()
        self.relisted.emit()
        self._show_progress()
        if not len(keys):
            self.emptied.emit()
        elif not self.list.go_to_key(current):
            self.list.go_to_row(int(np.argmin(session.index.reviewed[keys])))

    def sort_again(self) -> None:
        self.apply(keep_place=False)
        if not self._filters.isAncestorOf(self.focusWidget() or self) and not self.order.hasFocus():
            self.list.setFocus()

    def clear_filters(self) -> None:
        self._reset_filters()
        self.apply()
        self.list.setFocus()

    def show_only(self, title: str, keys: tuple[int, ...]) -> None:
        self._reset_filters()
        self._only = keys
        self.subset.setText(title)
        self.sort_again()

    def empty_out(self) -> None:
        """Lets go of every post, before some are erased."""
        self.list.set_keys(np.array([], dtype=np.int64))
        self.emptied.emit()

    def open(self, key: int) -> None:
        if not self.list.go_to_key(key):
            self.clear_filters()
            self.list.go_to_key(key)

    def go_on(self) -> bool:
        """To the next post that is not reviewed, round to the top if need be."""
        reviewed, following = self._session.index.reviewed, self.list.current_row + 1
        if following < len(self.list.keys) and not reviewed[self.list.keys[following]]:
            self.list.go_to_row(following)
            return True
        todo = np.flatnonzero(~reviewed[self.list.keys])
        todo = todo[todo != self.list.current_row]
        if len(todo):
            self.list.go_to_row(int(todo[np.searchsorted(todo, self.list.current_row) % len(todo)]))
        return bool(len(todo))

    def _reset_filters(self) -> None:
        self._only = None
        self.search.clear()
        self.author.clear()
        for choice in (self.level, self.factor, self.status):
            choice.setCurrentIndex(0)

    def _typed(self) -> None:
        self._typing.start()

    def _finish_typing(self) -> None:
        self.apply()
        self.list.setFocus()

    def _toggle_filters(self) -> None:
        self._filters.setVisible(self.filters_button.isChecked())

    def _show_unscored(self) -> None:
        self._reset_filters()
        self.level.choose(NOT_SCORED)
        self.filters_button.setChecked(True)
        self._toggle_filters()
        self.sort_again()

    def _scores_arrived(self) -> None:
        index = self._session.index
        urgent = int((index.showing(Show.URGENT) & (index.decided_level < 0)).sum())
        news = f"{urgent:,} urgent" if urgent else "New scores"
        self.sort_button.setText(with_key(f"{news}: sort again", commands.REFRESH))
        self.sort_button.setVisible(
            not self._session.blind and self.order.value in (Order.RISK, Order.AUTHOR)
        )
        self._show_progress()

    def _show_progress(self) -> None:
        index, blind = self._session.index, self._session.blind
        done, others, total = (
            int(index.reviewed.sum()),
            int(index.showing(Show.BY_OTHERS).sum()),
            len(index.keys),
        )
        self._bar.setRange(0, max(1, total))
        self._bar.setValue(done)
        self.progress.setText(
            f"{done:,} of {total:,} reviewed"
            + (f", {others:,} more by others" if others and not blind else "")
        )
        unscored = (
            0
            if blind
            else int(((index.model_level == NOT_SCORED) & (index.decided_level < 0)).sum())
        )
        self.unscored_button.setText(
            f"Not scored, for a person to read: {unscored:,}" if unscored else ""
        )
        self.unscored_button.setVisible(bool(unscored))
