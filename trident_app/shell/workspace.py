"""An open project on screen: the four tabs, the state of scoring, and notices."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QPushButton, QStackedWidget, QTabBar, QWidget

from trident_app.overview.tab import OverviewTab
from trident_app.people.tab import PeopleTab
from trident_app.review.tab import ReviewTab
from trident_app.review.wellbeing import Sitting
from trident_app.shell import commands
from trident_app.shell.alerts import Alerts
from trident_app.shell.commands import Scope, Tab, with_key
from trident_app.shell.reminders import Reminders
from trident_app.shell.session import WindowSession
from trident_app.study.tab import StudyTab
from trident_app.transfer.watching import ImportingWatcher
from trident_app.ui.controls import (
    STRETCH,
    WIDE_WINDOW,
    button,
    column,
    label,
    row,
    show_text,
    tooltip,
)
from trident_app.ui.notices import Notices
from trident_app.ui.wording import one_line
from trident_core.domain.annotations import Annotation
from trident_core.domain.followups import Action
from trident_core.domain.text import counted
from trident_core.project.settings import Use
from trident_core.reports.wording import person_name
from trident_core.review.people import Who
from trident_core.review.queue import Order, Show
from trident_core.review.session import Step

NARROWEST = 790


class Workspace(QWidget):
    command_asked = Signal(object)
    scope_changed = Signal()
    urgent_counted = Signal(int)

    def __init__(self, session: WindowSession, sitting: Sitting) -> None:
        super().__init__()
        self.session = session
        self.sitting = sitting
        self.notices = Notices()
        self.tabs, self._pages = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        self.tabs.setAccessibleName("Tabs")
        for tab in Tab:
            self.tabs.addTab(tab.title)
        # Connected first, so that blind mode hides the other tabs before they react.
        session.reloaded.connect(self._reloaded)
        sitting.limit_reached.connect(self._limit_reached)
        sitting.break_due.connect(self._break_due)

        self.review = ReviewTab(session, sitting)
        self.study = StudyTab(session)
        self.people = PeopleTab(session)
        self.overview = OverviewTab(session)
        for page in (self.review, self.study, self.people, self.overview):
            self._pages.addWidget(page)
        self.alerts = Alerts(session, self.review, self.notices)
        self.watcher = ImportingWatcher(session, self.notices)
        reminders = Reminders(
            session, self.notices, self.review.post.action, self.people.page.action
        )

        def asks(title: str, command: commands.Command) -> QPushButton:
            return button(title, partial(self.command_asked.emit, command), "quiet")

        self.scoring_state = label(role="muted")
        self.scoring_state.setMinimumWidth(1)
        self.pause_button, self.blind_button = asks("", commands.PAUSE), asks("", commands.BLIND)
        self._offline = label("Offline", "muted")
        self._offline.setToolTip(tooltip("Posts are scored on this machine, and none leaves it."))
        self.name_button = asks("", commands.SWITCH)
        self.name_button.setToolTip(tooltip("Switch reviewer"))
        state = (self.scoring_state, self.pause_button, self.blind_button, self._offline)
        header = row(self.tabs, STRETCH, *state, self.name_button, asks("Lock", commands.LOCK))
        layout = column(header, self.notices, self._pages, spacing=6, grow=2)
        layout.setContentsMargins(10, 0, 10, 10)
        self.setLayout(layout)
        self.setMinimumWidth(NARROWEST)

        self.tabs.currentChanged.connect(self._tab_changed)
        review = self.review
        for part in (review.post, review.queue, review.skim, self.study, self.people, reminders):
            part.command_asked.connect(self.command_asked)
        for asked in (
            self.study.posts.post.review_asked,
            self.people.page.review_asked,
            reminders.post_asked,
        ):
            asked.connect(self.open_in_review)
        self.overview.opened.connect(self.show_only)
        self.study.rounds.opened.connect(self.show_only)
        self.study.told.connect(partial(self.notices.post, "done"))
        reminders.posts_asked.connect(self.show_only)
        review.finished.connect(self._queue_finished)
        review.scope_changed.connect(self.scope_changed)
        review.queue.relisted.connect(partial(self.notices.clear, "finished"))
        self.alerts.counted.connect(self._show_counts)
        self.alerts.urgent_arrived.connect(lambda: QApplication.alert(self.window()))
        self.alerts.inbox_asked.connect(self._show_inbox)
        self.alerts.unattended_asked.connect(self._show_unattended)
        self.alerts.overdue_asked.connect(self._show_overdue)
        session.save_failed.connect(self._save_failed)
        session.all_saved.connect(partial(self.notices.clear, "unsaved"))
        session.confirmed.connect(self._confirmed)
        session.case_changed.connect(lambda _: self.notices.clear("finished"))
        session.posts_arrived.connect(partial(self.notices.clear, "finished"))
        session.posts_arrived.connect(self._show_scoring)
        session.scoring.scored.connect(lambda _: self._show_scoring())
        session.scoring.failed.connect(lambda _: self._show_scoring())
        session.scoring.hold_changed.connect(self._show_scoring)
        self._reloaded()

    def serves(self, use: Use) -> bool:
        """Differing decisions are ruled on in Study, so a clinic has that too while any wait."""
        session = self.session
        needed = use is Use.STUDY and (session.blind or session.index.standing["differing"].any())
        return bool(needed or session.project.settings.use.covers(use))

    @property
    def scopes(self) -> set[Scope]:
        return {Scope.PROJECT} | (self.review.scopes if self.tab is Tab.REVIEW else set())

    def open_in_review(self, key: int) -> None:
        self.show_tab(Tab.REVIEW)
        self.review.open(key)
        self.review.post.resume_action()

    @property
    def tab(self) -> Tab:
        return Tab(self.tabs.currentIndex())

    def show_tab(self, tab: Tab) -> None:
        self.tabs.setCurrentIndex(tab)

    def focus_tab(self) -> None:
        if self.tab is Tab.REVIEW:
            self.review.skim.page.setFocus() if self.review.skimming else self.review.focus_queue()
        elif self.tab is Tab.PEOPLE and self.people.page.action.key is None:
            self.people.table.setFocus()

    def show_change(self, steps: list[Step], verb: str) -> None:
        """After an undo or a redo, which may be of a post that is not on screen."""
        if not steps:
            return
        key, edit = steps[0].key, steps[0].edit
        what = f"for {one_line(person_name(self.session.case(key).post), 40)}"
        if isinstance(edit, Action):
            what = f"the action “{edit.kind}” {what}"
        elif edit.is_screening:
            what = f"the screening of {counted(len(steps), 'post')}"
        else:
            what = f"{'a decision' if edit.is_decision else 'an edit'} {what}"
        if self.tab is Tab.REVIEW and self.review.skimming:
            self.review.turn_page()
        elif self.tab is Tab.REVIEW:
            self.review.open(key)
        elif self.tab is Tab.STUDY:
            self.study.refresh()
            if isinstance(edit, Annotation) and edit.is_ruling:
                self.study.posts.return_to(key, edit)
            else:
                self.study.posts.reopen()
        self.notices.post("done", f"{verb} {what}.")

    def let_go_of_posts(self) -> None:
        """Before some are erased, or another reviewer takes over."""
        self.review.queue.empty_out()
        self.study.posts.clear()
        self.people.empty_out()

    def settle(self) -> None:
        """Finishes what is under way, so that the project can be closed or rewritten."""
        self.review.save_note()
        self.review.skim.save_kept()
        self.people.page.action.keep_now()
        self.study.settle()
        self.watcher.settle()
        self.session.shift.save_shown()

    def _tab_changed(self, place: int) -> None:
        self.review.save_note()
        self._pages.setCurrentIndex(place)
        if not self.tabs.hasFocus():
            self.focus_tab()
        self.alerts.check_soon()
        self.scope_changed.emit()

    def show_only(self, title: str, keys: Iterable[int]) -> None:
        self.show_tab(Tab.REVIEW)
        self.review.queue.show_only(title, tuple(map(int, keys)))

    def _reloaded(self) -> None:
        blind = self.session.blind
        if blind:
            self.show_tab(Tab.REVIEW)
        for tab in list(Tab)[1:]:
            self.tabs.setTabEnabled(tab, not blind)
            self.tabs.setTabVisible(tab, self.serves(tab.serves))
        self.name_button.setText(one_line(self.session.reviewer, 20).replace("&", "&&") + " ▾")
        self.blind_button.setText(
            with_key("Leave blind mode" if blind else "Blind mode", commands.BLIND)
        )
        self._show_scoring()
        self._fit_header()
        self.scope_changed.emit()

    def _show_counts(self, urgent: int, overdue: int) -> None:
        self.tabs.setTabText(
            Tab.PEOPLE, Tab.PEOPLE.title + f" · {overdue:,} overdue" * bool(overdue)
        )
        self.urgent_counted.emit(urgent)

    def _show_inbox(self) -> None:
        self.show_tab(Tab.REVIEW)
        self.review.queue.filters.order.choose(Order.BANDS)
        self.review.queue.go_home()
        self.review.queue.list.go_to_row(0)
        self.review.focus_queue()

    def _show_unattended(self) -> None:
        self.show_tab(Tab.REVIEW)
        self.review.queue.show_view(Show.UNATTENDED)

    def _show_overdue(self) -> None:
        self.show_tab(Tab.PEOPLE)
        self.people.show_view(Who.OVERDUE)

    def _fit_header(self) -> None:
        wide, blind = self.width() >= WIDE_WINDOW, self.session.blind
        self._offline.setVisible(wide)
        free = not self.session.project.settings.sealed
        self.blind_button.setVisible(free and (blind or (wide and self.serves(Use.STUDY))))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _show_scoring(self) -> None:
        session = self.session
        total, waiting = len(session.index.keys), len(session.index.waiting())
        state, count = "", f"{total - waiting:,} of {total:,}"
        if session.scoring.running:
            minutes = session.scoring.minutes_left()
            state = f"Scoring {count}" + (f", about {minutes:,} min left" if minutes else "")
        elif session.scoring.held and waiting:
            state = f"Scoring paused at {count}"
        show_text(self.scoring_state, state)
        self.pause_button.setText("Resume" if session.scoring.held else "Pause")
        self.pause_button.setVisible(bool(state))
        if session.model_fault:
            choices: dict[str, Callable[[], object]] = {
                "Try again": session.use_preferred_model,
                "Settings…": partial(self.command_asked.emit, commands.SETTINGS),
            }
            self.notices.post(
                "model",
                f"Scoring has stopped. {session.model_fault} You can still review.",
                choices,
                sticky=True,
            )
        else:
            self.notices.clear("model")

    def _save_failed(self, message: str) -> None:
        text = f"{message} Your edit stays on screen, but is not saved yet."
        self.notices.post("unsaved", text, {"Try again": self.session.save}, sticky=True)

    def _queue_finished(self) -> None:
        choices: dict[str, Callable[[], object]] = {
            "Export…": partial(self.command_asked.emit, commands.EXPORT)
        }
        text = "Every post in this queue is reviewed."
        left = int(self.session.index.showing(Show.INBOX).sum())
        if left and self.review.queue.filters.home is Show.INBOX:
            text = f"This list is done. The inbox has {left:,} more."
            choices = {"Show": self._show_inbox}
        self.notices.post("finished", text, choices)

    def _confirmed(self, key: int) -> None:
        self.notices.clear("done")  # old news gives its room back to the post
        self.sitting.may_read(key, self.session.case(key).labels.level)

    def _suggest_break(self, text: str) -> None:
        def take_break() -> None:
            self.notices.clear("break")
            self.command_asked.emit(commands.REST)

        self.notices.post("break", text, {"Take a break": take_break})

    def _limit_reached(self, count: int) -> None:
        self._suggest_break(
            f"You have reached your limit of {counted(count, 'severe post')}. More are "
            "hidden until you have had a break."
        )

    def _break_due(self, minutes: int) -> None:
        self._suggest_break(f"You have been reading for {minutes} minutes. Your work is saved.")
