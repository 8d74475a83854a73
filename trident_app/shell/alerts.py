"""Tells the reviewer what has come, what is urgent and out of sight, and what is overdue."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from trident_app.review.tab import ReviewTab
from trident_app.shell.session import WindowSession
from trident_app.ui.notices import DISMISS, Notices
from trident_app.ui.wording import one_line
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.project.settings import Use
from trident_core.reports.wording import clock
from trident_core.review.inbox import Band
from trident_core.review.people import overdue_people
from trident_core.review.queue import Order

SETTLE_MS = 150


class Alerts(QObject):
    """`counted` gives the urgent posts that still need someone, and the people overdue."""

    counted = Signal(int, int)
    urgent_arrived = Signal()
    inbox_asked = Signal()
    overdue_asked = Signal()
    unattended_asked = Signal()

    def __init__(self, session: WindowSession, review: ReviewTab, notices: Notices) -> None:
        super().__init__(notices)
        self._session, self._review, self._notices = session, review, notices
        self._announced: set[int] = set()
        self._shown: set[int] = set()
        self._overdue = 0
        self._soon = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._soon.timeout.connect(self.check)
        self._minute = QTimer(self, interval=60_000)
        self._minute.timeout.connect(self.check)
        self._minute.start()
        for change in (session.case_changed, session.scoring.scored, session.posts_arrived):
            change.connect(self.check_soon)
        for signal in (review.queue.relisted, review.queue.list.verticalScrollBar().valueChanged):
            signal.connect(self.check_soon)
        review.queue.relisted.connect(self._shown.clear)
        session.reloaded.connect(self._start_afresh)
        self._start_afresh()

    def stop(self) -> None:
        self._minute.stop()
        self._soon.stop()

    def check_soon(self, *_: object) -> None:
        if self._minute.isActive() and not self._soon.isActive():
            self._soon.start()

    def check(self) -> None:
        session = self._session
        if session.blind or session.project.settings.use is Use.STUDY:
            for topic in ("news", "urgent", "overdue", "message", "unattended"):
                self._notices.clear(topic)
            self.counted.emit(0, 0)
        elif session.scoring.suspended:
            self.check_soon()
        else:
            self._tell_news()
            self._tell_message()
            self.counted.emit(self._tell_urgent() + self._tell_unattended(), self._tell_overdue())

    def _start_afresh(self) -> None:
        self._shown.clear()
        self._overdue, self._unattended_told = 0, False
        self.check() if self._session.blind else self.check_soon()

    def _tell(
        self, topic: str, text: str, choices: dict[str, Callable[[], object]], sticky: bool = False
    ) -> None:
        if text:
            self._notices.post(topic, text, choices, sticky)
        else:
            self._notices.clear(topic)

    def _tell_news(self) -> None:
        news = self._session.shift.news(self._session.index)
        self._tell(
            "news", str(news) if news.new else "", {"Show": self._show, DISMISS: self._note_news}
        )

    def _show(self) -> None:
        self.inbox_asked.emit()
        if not self._session.shift.news(self._session.index).waiting:
            self._note_news()

    def _note_news(self) -> None:
        self._session.shift.note_news(self._session.index)
        self.check()

    def _in_sight(self) -> list[int]:
        review, queue = self._review, self._review.queue
        if not queue.isVisible() or review.skimming:
            return []
        rows = queue.list.rows_in_view()
        # Under its heading a band counts as shown, though it may run past the window's edge.
        if queue.wanted.order is Order.BANDS and queue.list.headings.get(rows.start, "").startswith(
            Band.URGENT.title
        ):
            band_ends = min(
                (row for row in queue.list.headings if row), default=len(queue.list.keys)
            )
            rows = slice(0, max(rows.stop, band_ends))
        return list(queue.list.keys[rows].tolist())

    def _tell_urgent(self) -> int:
        urgent = set(np.flatnonzero(self._session.index.inbox.unread_in(Band.URGENT)).tolist())
        self._shown |= urgent.intersection(self._in_sight())
        if urgent - self._announced:
            self.urgent_arrived.emit()
        self._announced = urgent
        unseen = len(urgent - self._shown)
        text = f"{counted(unseen, 'urgent post')} {'is' if unseen == 1 else 'are'} out of sight."
        self._tell("urgent", text if unseen else "", {"Show": self._show}, sticky=True)
        return len(urgent)

    def _tell_unattended(self) -> int:
        """To whoever comes next. The reviewer who passed over the offer has just been asked."""
        index = self._session.index
        count = int(np.count_nonzero(index.inbox.unattended & index.urgent & ~index.inbox.unread))
        if not self._unattended_told or "unattended" in self._notices.texts:
            text = f"Confirmed as urgent, with no action: {counted(count, 'post')}."
            self._tell("unattended", text if count else "", {"Show": self.unattended_asked.emit})
        self._unattended_told = True
        return count

    def _tell_overdue(self) -> int:
        """Once dismissed, it comes back when another falls due."""
        late = overdue_people(self._session.index, now())
        if late > self._overdue or "overdue" in self._notices.texts:
            text = f"{counted(late, 'follow-up')} {'is' if late == 1 else 'are'} overdue."
            self._tell("overdue", text if late else "", {"Show": self._show_overdue})
        self._overdue = late
        return late

    def _show_overdue(self) -> None:
        self._notices.clear("overdue")
        self.overdue_asked.emit()

    def _tell_message(self) -> None:
        message = self._session.shift.unread_message()
        text = (
            f"From {message.by}, {clock(message.time)}: {one_line(message.text, 600)}"
            if message
            else ""
        )
        self._tell("message", text, {DISMISS: self._note_message})

    def _note_message(self) -> None:
        self._session.shift.note_message()
        self._notices.clear("message")
