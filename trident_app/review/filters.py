"""The queue's search, view and filters, and the `QueueFilter` that they stand for."""

from datetime import datetime, timedelta

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCompleter, QGridLayout, QWidget

from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, Field, button, column, date_field, day_in, frame, row
from trident_app.ui.wording import LEVEL_NAMES, one_line
from trident_core.domain.codebook import Timing
from trident_core.domain.posts import now
from trident_core.project.settings import Use
from trident_core.project.storage.schema import moment
from trident_core.reports.period import end_of, start_of
from trident_core.reports.wording import clock
from trident_core.review.queue import Order, QueueFilter, Show

SEARCH_DELAY_MS = 180
_VIEWS = {
    "Inbox": Show.INBOX,
    "All posts": Show.ANY,
    "Severe, with no action": Show.UNATTENDED,
    "Urgent": Show.URGENT,
    "Raised, unconfirmed": Show.RAISED,
    "People differ": Show.DIFFERING,
    "Second look": Show.SECOND_LOOK,
    "Open follow-up": Show.FOLLOWED,
    "Not reviewed by you": Show.TO_REVIEW,
    "Reviewed by you": Show.REVIEWED,
    "Reviewed by others": Show.BY_OTHERS,
    "Skipped": Show.SKIPPED,
    "Screened": Show.SCREENED,
    "Empty or removed": Show.TEXTLESS,
}
_ORDERS = {
    "By band": Order.BANDS,
    "By priority": Order.RISK,
    "By author": Order.AUTHOR,
    "Newest first": Order.NEWEST,
    "As imported": Order.IMPORTED,
}
_BLIND_ORDERS = {"Shuffled": Order.RISK, "By author": Order.AUTHOR, "Newest first": Order.NEWEST}
_BETWEEN = 0
_DAYS = {
    "Any date": None,
    "Last 24 hours": 1,
    "Last 7 days": 7,
    "Last 30 days": 30,
    "Between…": _BETWEEN,
}


class Filters(QWidget):
    chosen = Signal()
    typed = Signal()
    entered = Signal()

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.only: tuple[int, ...] | None = None
        self.search = Field("Search posts", with_key("Search all posts", commands.SEARCH))
        self.author = Field("Author", "Any author")
        self.view, self.order, self.batch = Choice("View"), Choice("Order"), Choice("Import")
        levels = ((name, level) for level, name in reversed(LEVEL_NAMES.items()))
        self.level = Choice("Level", [("Any level", None), *levels])
        timings = ((f"Timing: {each.label}", each) for each in reversed(Timing))
        self.timing = Choice("Timing", [("Any timing", None), *timings])
        self.factor = Choice("Factor")
        self.days = Choice("Date written", _DAYS.items())
        self.first_day, self.last_day = date_field("From", -7), date_field("To")
        self._narrowing = (self.days, self.batch, self.level, self.timing, self.factor)
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        parts = (self.order, self.author, self.level, self.timing, self.factor, self.batch)
        for place, part in enumerate(parts):
            grid.addWidget(part, *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
        self._between = frame(row(self.first_day, self.last_day, spacing=6))
        self.more = frame(column(grid, self.days, self._between, spacing=6))
        self.more.hide()
        self.more_button = button("Filters", lambda: self.more.setVisible(self.more.isHidden()))
        self.more_button.setCheckable(True)
        top = row(self.view, self.more_button, spacing=6, grow=0)
        self.setLayout(column(self.search, top, self.more, spacing=6))
        for choice in (self.factor, self.batch):
            choice.view().setMinimumWidth(340)

        self.typing = QTimer(self, singleShot=True, interval=SEARCH_DELAY_MS)
        self.typing.timeout.connect(self.typed)
        for field in (self.search, self.author):
            field.setClearButtonEnabled(True)
            field.textChanged.connect(lambda _: self.typing.start())
            field.returnPressed.connect(self.entered)
        for day in (self.first_day, self.last_day):
            day.dateChanged.connect(lambda _: self.typing.start())
        for choice in (self.view, self.order, *self._narrowing):
            choice.activated.connect(self.chosen)
        self.days.currentIndexChanged.connect(self._show_between)
        self._show_between()
        self._offered_for: tuple[bool, Use] | None = None

    @property
    def home(self) -> Show:
        """An inbox would tell a rater what others have done."""
        study = self._session.blind or self._session.project.settings.use is Use.STUDY
        return Show.ANY if study else Show.INBOX

    def offer(self) -> None:
        """Only what the mode allows: in blind mode a filter would give the model away."""
        session, blind = self._session, self._session.blind
        if self._offered_for != (mode := (blind, session.project.settings.use)):
            self._offered_for = mode
            views = [pair for pair in _VIEWS.items() if pair[1].allowed_blind or not blind]
            self.view.offer(views, self.home)
            usual = Order.BANDS if self.home is Show.INBOX else Order.RISK
            self.order.offer((_BLIND_ORDERS if blind else _ORDERS).items(), usual)
        factors = ((each.name, each.name) for each in session.project.codebook.shown_factors)
        self.factor.offer([("Any factor", ""), *factors], self.factor.value)
        for choice in (self.level, self.timing, self.factor):
            choice.setVisible(not blind)
            if blind:
                choice.setCurrentIndex(0)
        imports = [
            (f"{clock(moment(each.time))}  {one_line(each.name, 40)}", key)
            for key, each in reversed(session.index.imports.items())
        ]
        self.batch.offer([("Any import", None), *imports], self.batch.value)
        completer = QCompleter(session.index.authors, self.author)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.author.setCompleter(completer)

    def clear(self, view: Show) -> None:
        self.only = None
        self.search.clear()
        self.author.clear()
        for choice in self._narrowing:
            choice.setCurrentIndex(0)
        self.view.choose(view)

    def wanted(self) -> QueueFilter:
        words, author = self.search.text().strip(), self.author.text().strip()
        # Someone who looks for a post or a person wants them wherever they are.
        widened = self.view.value is Show.INBOX and (words or author)
        return QueueFilter(
            words,
            self.level.value,
            self.factor.value,
            Show.ANY if widened else self.view.value,
            author,
            self.order.value,
            self.only,
            self.timing.value,
            self.batch.value,
            self._written(),
        )

    def _written(self) -> tuple[datetime, datetime] | None:
        if self.days.value == _BETWEEN:
            first, last = sorted(map(day_in, (self.first_day, self.last_day)))
            return start_of(first), end_of(last)
        # A file's clock can be hours ahead of this one.
        days = self.days.value
        return (now() - timedelta(days), now() + timedelta(2)) if days else None

    def _show_between(self) -> None:
        self._between.setVisible(self.days.value == _BETWEEN)
