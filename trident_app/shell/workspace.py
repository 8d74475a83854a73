"""An open project on screen: the four tabs, the state of scoring, and notices."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QStackedWidget, QTabBar, QWidget

from trident_app.compare.tab import CompareTab
from trident_app.overview.tab import OverviewTab
from trident_app.people.tab import FollowUpTab
from trident_app.review.tab import ReviewTab
from trident_app.review.wellbeing import Sitting
from trident_app.shell import commands
from trident_app.shell.commands import Tab, with_key
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import STRETCH, button, column, label, row, show_text, tooltip
from trident_app.ui.notices import Notices
from trident_app.ui.wording import one_line
from trident_core.domain.text import counted
from trident_core.project.unfinished import Form
from trident_core.review.queue import Keys


class Workspace(QWidget):
    command_asked = Signal(object)
    scope_changed = Signal()

    def __init__(self, session: WindowSession, sitting: Sitting) -> None:
        super().__init__()
        self.session = session
        self._sitting = sitting
        self.notices = Notices()
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("Tabs")
        for tab in Tab:
            self.tabs.addTab(tab.title)
        # Connected first, so that blind mode hides the other tabs before they react.
        session.reloaded.connect(self._reloaded)
        sitting.limit_reached.connect(self._limit_reached)
        sitting.break_due.connect(self._break_due)

        self.review = ReviewTab(session, sitting)
        self.compare = CompareTab(session)
        self.followup = FollowUpTab(session)
        self.overview = OverviewTab(session)
        for page in (self.review, self.compare, self.followup, self.overview):
            self._pages.addWidget(page)
        self.scoring_state = label(role="muted")
        self.pause_button = button("", partial(self.command_asked.emit, commands.PAUSE), "quiet")
        self.blind_button = button(
            with_key("Blind mode", commands.BLIND),
            partial(self.command_asked.emit, commands.BLIND),
            "quiet",
        )
        offline = label("Offline", "muted")
        offline.setToolTip(tooltip("Posts are scored on this machine, and none leaves it."))
        lock = button("Lock", partial(self.command_asked.emit, commands.LOCK), "quiet")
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
        for part in (self.review.post, self.compare, self.followup):
            part.command_asked.connect(self.command_asked)
        self.compare.posts.post.review_asked.connect(self.open_in_review)
        self.followup.review_asked.connect(self.open_in_review)
        self.overview.opened.connect(self._show_only)
        self.review.finished.connect(self._queue_finished)
        session.save_failed.connect(self._save_failed)
        session.all_saved.connect(partial(self.notices.clear, "unsaved"))
        session.confirmed.connect(self._confirmed)
        self.review.queue.relisted.connect(partial(self.notices.clear, "finished"))
        session.case_changed.connect(lambda _: self.notices.clear("finished"))
        session.unfinished_changed.connect(self._show_unfinished)
        session.scoring.scored.connect(lambda _: self._show_scoring())
        session.scoring.failed.connect(lambda _: self._show_scoring())
        session.scoring.hold_changed.connect(self._show_scoring)
        self._reloaded()

    def open_in_review(self, key: int) -> None:
        self.show_tab(Tab.REVIEW)
        self.review.queue.open(key)

    @property
    def tab(self) -> Tab:
        return Tab(self.tabs.currentIndex())

    def show_tab(self, tab: Tab) -> None:
        self.tabs.setCurrentIndex(tab)

    def focus_tab(self) -> None:
        if self.tab is Tab.REVIEW:
            self.review.focus_queue()

    def show_change(self, key: int | None, verb: str) -> None:
        """After an undo or a redo, which may be of a post that is not on screen."""
        if key is None:
            return
        if self.tab is Tab.REVIEW:
            self.review.open(key)
        elif self.tab is Tab.COMPARE:
            self.compare.refresh()
            self.compare.posts.reopen()
        self.notices.post(
            "done", f"{verb} an edit of {one_line(self.session.case(key).post.id, 40)}."
        )

    def settle(self) -> None:
        """Finishes what is under way, so that the project can be closed or rewritten."""
        self.review.save_note()
        self.compare.settle()

    def _tab_changed(self, place: int) -> None:
        self.review.save_note()
        self._pages.setCurrentIndex(place)
        if not self.tabs.hasFocus():
            self.focus_tab()
        self.scope_changed.emit()

    def _show_only(self, title: str, keys: Keys) -> None:
        self.show_tab(Tab.REVIEW)
        self.review.queue.show_only(title, tuple(keys.tolist()))

    def _reloaded(self) -> None:
        blind = self.session.blind
        if blind:
            self.show_tab(Tab.REVIEW)
        for place in range(1, len(Tab)):
            self.tabs.setTabEnabled(place, not blind)
        self.blind_button.setText(
            with_key("Leave blind mode" if blind else "Blind mode", commands.BLIND)
        )
        self._show_scoring()
        self._show_unfinished()
        self._show_begun_by_others()
        self.scope_changed.emit()

    def _show_begun_by_others(self) -> None:
        lines, keys = [], []
        for each in self.session.actions_begun_by_others():
            if each.key is not None and not (case := self.session.case(each.key)).standing.followed:
                post = one_line(case.post.id, 40)
                lines.append(f"{each.reviewer} began an action ({each.content['kind']}) on {post}.")
                keys.append(each.key)
        self.notices.clear("begun")
        if keys:
            show = {"Show": partial(self._show_only, "Actions not recorded", np.array(keys))}
            self.notices.post("begun", " ".join([*lines[:3], "No follow-up is open."]), show)

    def _show_unfinished(self) -> None:
        """A ruling waits beside its post. A form that a lock or a crash closed needs announcing."""
        forms = [pair for pair in self.session.unfinished_forms() if pair[0] is not Form.RULING]
        if not forms:
            self.notices.clear("unfinished")
        elif not QApplication.activeModalWidget():
            form, key = min(forms, key=lambda pair: pair[0] is not Form.ACTION)
            if key is None:
                doing = "pasting posts" if form is Form.PASTE else "changing the protocol"
                text = f"You were {doing}, and had not finished."
                finish: Callable[[], object] = partial(
                    self.command_asked.emit, commands.PASTE if form is Form.PASTE else commands.SITE
                )
            else:
                kind, post = self.session.unfinished(form, key)["kind"], self.session.case(key).post
                text = (
                    f"You began an action ({kind}) on {one_line(post.id, 40)}. It is not recorded."
                )
                finish = partial(self._finish_action, key)
            text += f" Other unfinished forms: {len(forms) - 1}." if forms[1:] else ""
            self.notices.post("unfinished", text, {"Finish it…": finish}, sticky=True)

    def _finish_action(self, key: int) -> None:
        self.open_in_review(key)
        self.review.record_action()
        self._show_unfinished()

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
        choices = {"Export…": partial(self.command_asked.emit, commands.EXPORT)}
        self.notices.post("finished", "Every post in this queue is reviewed.", choices)

    def _confirmed(self, key: int) -> None:
        self.notices.clear("done")  # old news gives its room back to the post
        self._sitting.may_read(key, self.session.case(key).labels.level)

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
