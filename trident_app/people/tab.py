"""The People tab: everyone who has written, beside one person's page."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter

from trident_app.people.page import PersonPage
from trident_app.people.table import PeopleModel, PeopleTable
from trident_app.shell import commands
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import Choice, Field, button, card, label, row
from trident_core.domain.posts import now
from trident_core.review.people import People, Who, overdue_people

SIDE_BY_SIDE_FROM = 1_180
_LEGEND = "● decided   ○ suggested   ▲ higher than their post before"
_NOBODY = "Nobody here. A post with no author is listed once it is followed up."


class PeopleTab(QSplitter):
    """Rows are put in order on coming here, and then stay while people's numbers change."""

    command_asked = Signal(object)

    def __init__(self, session: WindowSession) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=8)
        self._session = session
        self.view, self.totals = Choice("Show", [(w.value, w) for w in Who]), label(role="muted")
        self.view.setMinimumContentsLength(14)
        self.search = Field("Find a person", "Find a person")
        self.search.setClearButtonEnabled(True)
        self.model = PeopleModel(session)
        self.table, self._legend = PeopleTable(self.model), label(role="muted", wrap=True)
        self.page = PersonPage(session)
        reports = (
            button(title, partial(self.command_asked.emit, command))
            for title, command in (
                ("Handover…", commands.HANDOVER),
                ("Period report…", commands.PERIOD),
            )
        )
        top = row(self.view, self.search, *reports, grow=1)
        self.addWidget(card(top, self.table, row(self._legend, self.totals, grow=0), grow=1))
        self.addWidget(self.page)
        self.setMinimumWidth(1)

        self.view.activated.connect(self.relist)
        self.search.textChanged.connect(self.relist)
        self.table.selectionModel().currentRowChanged.connect(self._row_changed)
        self.table.activated.connect(self._open_next_post)
        self.page.action.toggled.connect(self._action_toggled)
        session.case_changed.connect(lambda _: self._recount())
        session.reloaded.connect(self._posts_changed)
        session.posts_arrived.connect(self._posts_changed)
        minute = QTimer(self, interval=60_000)
        minute.timeout.connect(self._recount)
        minute.start()

    def show_person(self, key: int) -> None:
        self.view.choose(Who.EVERYONE)
        self.search.clear()
        self._list(key)
        person = self._session.index.person
        if self.page.key is None or person[key] != person[self.page.key]:
            self.page.present(key)  # a post with no author and no follow-up has no row

    def show_view(self, who: Who) -> None:
        self.view.choose(who)
        self.search.clear()
        self.relist()

    def relist(self) -> None:
        self._list(None)

    def empty_out(self) -> None:
        """Lets go of every post, before some are erased."""
        self.model.present(None, np.array([], dtype=np.int64))
        self.page.present(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._posts_changed()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.page.action.set_aside()

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() >= SIDE_BY_SIDE_FROM
        way = Qt.Orientation.Horizontal if wide else Qt.Orientation.Vertical
        if way != self.orientation() or not event.oldSize().isValid():
            self.setOrientation(way)
            self.setSizes([5_900, 4_100] if wide else [4_000, 6_000])
        super().resizeEvent(event)

    def _posts_changed(self) -> None:
        key, index = self.page.key, self._session.index
        if not self.isVisible():
            self.model.present(None, np.array([], dtype=np.int64))
        else:
            self.model.people = People(index)
            self._list(key if key in index.keys else None)

    def _list(self, key: int | None) -> None:
        """With the person of this post chosen, if they are listed."""
        session, people = self._session, self.model.people
        if people is None:
            return
        listed = people.select(self.view.value, self.search.text(), session.reviewer, now())
        self.model.present(people, listed)
        self._legend.setText(_LEGEND if len(listed) else _NOBODY)
        self._show_count(people)
        theirs = np.flatnonzero(listed == session.index.person[key or 0])
        if len(listed):
            self.table.setCurrentIndex(self.model.index(int(theirs[0]) if len(theirs) else 0, 0))
        else:
            self.page.present(None)

    def _row_changed(self) -> None:
        place, people, person = (
            self.table.currentIndex().row(),
            self.model.people,
            self._session.index.person,
        )
        if place < 0 or people is None:
            return
        key, shown = int(people.latest[self.model.listed[place]]), self.page.key
        if shown is not None and shown < len(person) and person[shown] == person[key]:
            self.page.refresh()
        else:
            self.page.present(key)

    def _recount(self) -> None:
        if self.isVisible() and self.model.people and not self._session.scoring.suspended:
            self.model.people.count_work()
            self.table.viewport().update()
            self._show_count(self.model.people)
            self.page.refresh()

    def _show_count(self, people: People) -> None:
        late = overdue_people(self._session.index, now())
        self.totals.setText(f"{np.count_nonzero(people.holder):,} followed, {late:,} overdue")

    def _action_toggled(self) -> None:
        if self.page.action.key is None and self.isVisible():
            self.table.setFocus()

    def _open_next_post(self) -> None:
        """Their most pressing unread post, or else their latest."""
        if self.page.key is not None:
            index = self._session.index
            history = index.history_of(self.page.key)[::-1]
            bands = np.where(index.inbox.unread[history], index.inbox.bands[history], np.inf)
            self.page.review_asked.emit(int(history[bands.argmin()]))
