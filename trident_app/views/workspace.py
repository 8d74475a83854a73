"""An open project on screen: the four tabs, the state of scoring, and notices."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from trident_app.commands import with_key
from trident_app.editing import Editing
from trident_app.session import Session
from trident_app.views.compare import CompareTab
from trident_app.views.followup import FollowUpTab
from trident_app.views.overview import OverviewTab
from trident_app.views.review import ReviewTab
from trident_app.wellbeing import Sitting
from trident_app.widgets.notices import Notices
from trident_app.widgets.plain import STRETCH, button, column, label, row, show_text, tooltip
from trident_app.wording import one_line
from trident_core.domain.text import counted
from trident_core.project.index import Keys

TABS = ("Review", "Compare", "Follow-up", "Overview")


class Workspace(QWidget):
    command_asked = Signal(str)
    scope_changed = Signal()

    def __init__(self, session: Session, sitting: Sitting) -> None:
        super().__init__()
        self.session, self._sitting = session, sitting
        self.editing = Editing(session)
        self.notices = Notices()
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("Tabs")
        for title in TABS:
            self.tabs.addTab(title)
        # Connected first, so that blind mode hides the other tabs before they react.
        session.reloaded.connect(self._reloaded)
        sitting.limit_reached.connect(self._limit_reached)
        sitting.break_due.connect(self._break_due)

        self.review = ReviewTab(session, self.editing, sitting)
        self.compare = CompareTab(session)
        self.followup = FollowUpTab(session)
        self.overview = OverviewTab(session)
        for page in (self.review, self.compare, self.followup, self.overview):
            self._pages.addWidget(page)
        self.scoring_state = label(role="muted")
        self.pause_button = button("", partial(self.command_asked.emit, "pause"), "quiet")
        self.blind_button = button(
            with_key("Blind mode", "blind"), partial(self.command_asked.emit, "blind"), "quiet"
        )
        offline = label("Offline", "muted")
        offline.setToolTip(tooltip("Posts are scored on this machine, and none leaves it."))
        lock = button("Lock", partial(self.command_asked.emit, "lock"), "quiet")
        header = row(
            self.tabs,
            STRETCH,
            self.scoring_state,
            self.pause_button,
            self.blind_button,
            offline,
            label(one_line(session.reviewer, 30)),
            lock,
            spacing=14,
        )
        layout = column(header, self.notices, self._pages, spacing=6, grow=2)
        layout.setContentsMargins(10, 0, 10, 10)
        self.setLayout(layout)

        self.tabs.currentChanged.connect(self._tab_changed)
        for tab in (self.compare, self.followup):
            tab.command_asked.connect(self.command_asked)
        self.compare.posts.post.review_asked.connect(self.open_in_review)
        self.followup.review_asked.connect(self.open_in_review)
        self.overview.opened.connect(self._show_only)
        self.review.finished.connect(self._queue_finished)
        self.editing.save_failed.connect(self._save_failed)
        self.editing.all_saved.connect(partial(self.notices.clear, "unsaved"))
        self.editing.confirmed.connect(self._confirmed)
        session.scoring.scored.connect(self._show_scoring)
        session.model_failed.connect(self._show_scoring)
        session.hold_changed.connect(self._show_scoring)
        self._reloaded()

    def open_in_review(self, key: int) -> None:
        self.tabs.setCurrentIndex(0)
        self.review.queue.open(key)

    def settle(self) -> None:
        """Finishes what is under way, so that the project can be closed or rewritten."""
        self.review.post.save_note()
        self.compare.worker.abandon()

    def _tab_changed(self, place: int) -> None:
        self.review.post.save_note()
        self._pages.setCurrentIndex(place)
        if place == 0 and not self.tabs.hasFocus():
            self.review.queue.list.setFocus()
        self.scope_changed.emit()

    def _show_only(self, title: str, keys: Keys) -> None:
        self.tabs.setCurrentIndex(0)
        self.review.queue.show_only(title, tuple(keys.tolist()))

    def _reloaded(self) -> None:
        blind = self.session.blind
        if blind:
            self.tabs.setCurrentIndex(0)
        for place in range(1, len(TABS)):
            self.tabs.setTabEnabled(place, not blind)
        self.blind_button.setText(with_key("Leave blind mode" if blind else "Blind mode", "blind"))
        self._show_scoring()
        self.scope_changed.emit()

    def _show_scoring(self) -> None:
        session = self.session
        total, waiting = len(session.index.keys), len(session.index.waiting())
        state, count = "", f"{total - waiting:,} of {total:,}"
        if session.scoring.running:
            minutes = session.scoring.minutes_left()
            state = f"Scoring {count}" + (f", about {minutes:,} min left" if minutes else "")
        elif session.scoring_held and waiting:
            state = f"Scoring paused at {count}"
        show_text(self.scoring_state, state)
        self.pause_button.setText("Resume" if session.scoring_held else "Pause")
        self.pause_button.setVisible(bool(state))
        if session.model_fault:
            choices: dict[str, Callable[[], object]] = {
                "Try again": session.reload,
                "Settings…": partial(self.command_asked.emit, "settings"),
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
        self.notices.post("unsaved", text, {"Try again": self.editing.retry}, sticky=True)

    def _queue_finished(self) -> None:
        choices = {"Export…": partial(self.command_asked.emit, "export")}
        self.notices.post("done", "Every post in this queue is reviewed.", choices)

    def _confirmed(self, key: int) -> None:
        self.notices.clear("done")  # old news gives its room back to the post
        self._sitting.may_read(key, self.editing.mine(key).labels.level)

    def _suggest_break(self, text: str) -> None:
        def take_break() -> None:
            self.notices.clear("break")
            self.command_asked.emit("rest")

        self.notices.post("break", text, {"Take a break": take_break})

    def _limit_reached(self, count: int) -> None:
        self._suggest_break(
            f"You have reached your limit of {counted(count, 'severe post')}. More are "
            "hidden until you have had a break."
        )

    def _break_due(self, minutes: int) -> None:
        self._suggest_break(f"You have been reading for {minutes} minutes. Your work is saved.")
