"""The Follow-up tab: what is open and what is overdue."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QWidget

from trident_app.people.action import ActionDialog
from trident_app.people.timeline import Timeline, author_points
from trident_app.shell import commands
from trident_app.shell.session import WindowSession
from trident_app.ui import theme
from trident_app.ui.controls import (
    STRETCH,
    Choice,
    TextTable,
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
from trident_core.domain.case import Case
from trident_core.domain.followups import ActionKind
from trident_core.domain.history import History
from trident_core.domain.posts import now
from trident_core.project.listings import followed_cases
from trident_core.reports.wording import (
    action_line,
    clash_line,
    clock,
    due_line,
    site_guidance,
    standing_line,
)

_VIEWS = {"Open": "open", "Overdue": "overdue", "Mine": "mine", "All, closed too": "all"}
_NOTHING = "Nothing here. To follow a post up, open it in Review and press A."


class FollowUpTab(QWidget):
    command_asked = Signal(object)
    review_asked = Signal(int)
    summary_asked = Signal(int)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.cases: list[Case] = []
        self.view, self.count = Choice("Show", _VIEWS.items()), label(role="muted")
        self.view.setMinimumContentsLength(13)
        self.table, self._nothing = (
            TextTable("Follow-ups", stretch=4),
            label(_NOTHING, "muted", wrap=True),
        )
        handover = button("Handover sheet…", partial(self.command_asked.emit, commands.HANDOVER))
        listing = card(row(self.view, self.count, STRETCH, handover), self._nothing, self.table)

        self.title, self._log = label(role="title", wrap=True), label(wrap=True)
        self._clash = label(role="alert", wrap=True)
        self.guidance = label(role="notice", wrap=True)
        self.guidance.setContentsMargins(10, 8, 10, 8)
        self.timeline = Timeline(detailed=True)
        buttons = row(
            button("Open post", self._open_post),
            button("Author summary…", self._summary),
            STRETCH,
            button("Update…", self.update_action),
            button("Resolve…", partial(self.update_action, ActionKind.RESOLVED), "primary"),
        )
        self._author = frame(
            column(frame(role="rule"), label("This author", "heading"), self.timeline)
        )
        page = column(self._clash, self._log, self.guidance, self._author, STRETCH)
        self._detail = card(self.title, scrolling(page), buttons, grow=1)
        self.setLayout(row(listing, self._detail, grow={0: 6, 1: 4}))

        self.view.activated.connect(self.refresh)
        self.table.itemSelectionChanged.connect(self._show_detail)
        self.table.cellActivated.connect(self._open_post)
        self.timeline.opened.connect(self._open_point)
        session.case_changed.connect(lambda _: self.refresh())
        session.reloaded.connect(self.refresh)
        minute = QTimer(self, interval=60_000)
        minute.timeout.connect(self.refresh)
        minute.start()

    @property
    def current(self) -> Case | None:
        return (
            self.cases[self.table.currentRow()]
            if 0 <= self.table.currentRow() < len(self.cases)
            else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        session, view, before = self._session, self.view.value, self.current
        if not self.isVisible() or session.scoring.suspended:
            return
        cases = followed_cases(session.project, session.model, closed_too=view == "all")
        late = [case for case in cases if case.standing.actions[0].overdue(now())]
        self.count.setText(
            f"{sum(case.standing.followed for case in cases):,} open, {len(late):,} overdue"
        )
        mine = [
            case
            for case in cases
            if case.standing.actions[0].owner.casefold() == session.reviewer.casefold()
        ]
        self.cases = {"overdue": late, "mine": mine}.get(view, cases)
        rows = [
            [
                due_line(c.standing.actions[0]),
                c.standing.actions[0].kind.capitalize()
                + (" (clash)" if c.standing.actions_differ else ""),
                c.standing.actions[0].owner,
                standing_line(c),
                " · ".join(filter(None, (c.post.author, c.post.id))),
            ]
            for c in self.cases
        ]
        self.table.fill(["Due", "Action", "Owner", "Level", "Post"], rows, widest=230)
        for place, case in enumerate(self.cases):
            if case.standing.actions[0].overdue(now()) and (item := self.table.item(place, 0)):
                item.setForeground(QColor(theme.current().alert))
        self._nothing.setVisible(not rows)
        keys = [case.key for case in self.cases]
        self.table.setCurrentCell(keys.index(before.key) if before and before.key in keys else 0, 0)
        self._show_detail()

    def update_action(self, kind: ActionKind | None = None) -> None:
        if case := self.current:
            ActionDialog(self, self._session, case.key, kind).run()

    def _show_detail(self) -> None:
        case = self.current
        self._detail.setVisible(case is not None)
        if case:
            self.title.setText(
                " · ".join(one_line(part, 40) for part in (case.post.author, case.post.id) if part)
            )
            entries = (
                "\n".join(
                    filter(
                        None,
                        (
                            action_line(each, current=each is case.standing.actions[0]),
                            each.note,
                            f"Recorded by {each.by}, {clock(each.time)}",
                        ),
                    )
                )
                for each in reversed(History(case.actions).live)
            )
            show_text(self._clash, clash_line(case))
            self._log.setText("\n\n".join(entries))
            show_text(
                self.guidance,
                site_guidance(self._session.project.settings)
                if case.standing.actions[0].kind is ActionKind.ESCALATED
                else "",
            )
            self._author.setVisible(len(self._session.index.history_of(case.key)) > 1)
            self.timeline.set_points(author_points(self._session, case.key), case.key)

    def _open_post(self) -> None:
        if case := self.current:
            self.review_asked.emit(case.key)

    def _open_point(self, _: str, key: int) -> None:
        self.review_asked.emit(key)

    def _summary(self) -> None:
        if case := self.current:
            self.summary_asked.emit(case.key)
