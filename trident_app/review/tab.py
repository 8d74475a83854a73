"""The Review tab: queue, post and codebook, and the commands that act on them."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget

from trident_app.review.codebook import CodebookPanel
from trident_app.review.history import HistoryDialog
from trident_app.review.label_editor import LabelEditor
from trident_app.review.lowering import agrees_to_lower
from trident_app.review.post_panel import PostPanel
from trident_app.review.queue import QueuePanel
from trident_app.review.skim import SkimView
from trident_app.review.wellbeing import Sitting
from trident_app.shell.commands import Scope
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import WIDE_WINDOW
from trident_core.domain.errors import InputError
from trident_core.project.settings import Use
from trident_core.review.editing import WouldLowerError
from trident_core.review.following import wants_action
from trident_core.review.intents import Confirm, LabelIntent, MarkUnsure, Skip


class ReviewTab(QSplitter):
    finished = Signal()
    scope_changed = Signal()

    def __init__(self, session: WindowSession, sitting: Sitting) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=8)
        self._session = session
        self._offered_on: int | None = None
        self.queue = QueuePanel(session)
        self.post, self.skim = PostPanel(session, sitting), SkimView(session)
        self.editor: LabelEditor = self.post.editor
        self.codebook = CodebookPanel(session.project.codebook)
        self._middle = QStackedWidget()
        self._middle.addWidget(self.post)
        self._middle.addWidget(self.skim)
        parts = {self.queue: 365, self._middle: 690, self.codebook: 280}
        for place, (part, width) in enumerate(parts.items()):
            self.addWidget(part)
            self.setStretchFactor(place, int(part is self._middle))
            part.setMinimumWidth(int(width * 0.72))
        self.setSizes(list(parts.values()))
        self.setMinimumWidth(self.queue.minimumWidth() + self._middle.minimumWidth() + 8)

        self.queue.list.opened.connect(self._opened)
        self.queue.list.clicked.connect(self._stop_skimming)
        self.queue.emptied.connect(self._emptied)
        self.editor.pointed_at.connect(self.codebook.show_entry)
        self.post.timeline.opened.connect(self._open_from_timeline)
        self.post.note.returnPressed.connect(self.focus_queue)
        self.post.action.toggled.connect(self._action_toggled)
        self.post.action.recorded.connect(self._action_recorded)
        session.reloaded.connect(self._reloaded)
        session.codebook_changed.connect(self._codebook_changed)
        self._reloaded()

    @property
    def scopes(self) -> set[Scope]:
        """No key may reach a post that is out of sight, or whose action is being typed."""
        if self.skimming:
            return {Scope.REVIEW_TAB, Scope.SKIM}
        return {Scope.REVIEW_TAB, Scope.POST} if self.post.action.key is None else set()

    @property
    def skimming(self) -> bool:
        return self._middle.currentWidget() is self.skim

    @property
    def key(self) -> int | None:
        return self.post.key

    def listed(self) -> list[int]:
        return list(self.queue.list.keys.tolist())

    def open(self, key: int) -> None:
        self._stop_skimming()
        if key != self.key:
            self.queue.open(key)

    def save_note(self) -> None:
        self.post.save_note()
        self.post.action.keep_now()

    def focus_queue(self) -> None:
        self._fold(codebook_wanted=False)
        if self.skimming:
            self._stop_skimming()
            self.queue.sort_again()
        (self.queue.list if self.post.action.key is None else self.post.action.note).setFocus()

    def focus_search(self) -> None:
        self._fold(codebook_wanted=False)
        self.queue.filters.search.setFocus()

    def focus_codebook(self) -> None:
        self._fold(codebook_wanted=True)
        self.codebook.search.setFocus()

    def start_skimming(self) -> None:
        if not self.skim.turn_page():
            raise InputError("There is nothing to skim: every unread post needs a full review.")
        self._middle.setCurrentWidget(self.skim)
        self.skim.page.setFocus()
        self.scope_changed.emit()

    def mark_screened(self) -> None:
        if self.skim.mark():
            self.turn_page()

    def turn_page(self) -> None:
        if not self.skim.turn_page():
            self.focus_queue()

    def focus_note(self) -> None:
        self.post.note.setFocus()

    def sort_again(self) -> None:
        self.queue.sort_again()

    def step(self, rows: int) -> None:
        self.queue.list.go_to_row(self.queue.list.current_row + rows)

    def peek(self) -> None:
        self.post.peek()

    def perform(self, intent: LabelIntent) -> None:
        self.editor.ask(intent)

    def toggle_unsure(self) -> None:
        if self.key is not None:
            last = self._session.case(self.key).last_of(self._session.reviewer)
            self._session.perform(self.key, MarkUnsure(unsure := not (last and last.unsure)))
            if unsure:
                self.focus_note()

    def pick_factor(self) -> None:
        if self.key is not None:
            self.editor.pick_factor()

    def record_action(self) -> None:
        if self.key is not None:
            self._offered_on = self.key if self.post.offering else None
            self.post.action.present(self.key)

    def show_history(self) -> None:
        if self.key is not None:
            dialog = HistoryDialog(self, self._session, self.key)
            if dialog.run() and dialog.chosen:
                self.open(dialog.chosen)

    def skip(self) -> None:
        if self.key is not None and self._session.perform(self.key, Skip()):
            self._go_on()

    def confirm(self) -> None:
        if self.key is None:
            return
        editor = self.editor
        saw_evidence = self._session.preferences.reveal == "evidence" and editor.labels.evidence
        if self.post.offering:
            self._go_on()
        elif editor.text.covered and not saw_evidence:
            editor.reveal()  # nobody confirms a post of which they have seen nothing
        elif self.post.peeking:
            self.post.peek()
            editor.hint("This is your own answer again. Press Enter to confirm it.")
        elif editor.labels.level is None:
            editor.hint("Choose a level first, with the keys 1 to 4.")
        else:
            self._confirm(self.key)

    def _confirm(self, key: int, may_lower: bool = False) -> None:
        session = self._session
        try:
            with self.post.leaving():
                if not session.perform(key, Confirm(may_lower)):
                    return
                clinical = not session.blind and session.project.settings.use is not Use.STUDY
                if (clinical and wants_action(session.case(key))) or self.post.is_practice:
                    self.post.offer_action()
                else:
                    self._go_on()
        except WouldLowerError as lowering:
            if agrees_to_lower(self, lowering):
                self._confirm(key, may_lower=True)

    def _go_on(self) -> None:
        self.focus_queue()
        if not self.queue.go_on():
            self.post.offering = False
            self.post.refresh()
            if not self.queue.to_do()[self.queue.list.keys].any():
                self.finished.emit()

    def _action_toggled(self) -> None:
        if self.post.action.key is None and self.isVisible():
            self.queue.list.setFocus()
        self.scope_changed.emit()

    def _action_recorded(self) -> None:
        if self._offered_on == self.key:
            self._go_on()

    def _stop_skimming(self) -> None:
        if self.skimming:
            self.skim.save_kept()
            self.skim.clear()
            self._middle.setCurrentWidget(self.post)
            self.scope_changed.emit()

    def _fold(self, codebook_wanted: bool) -> None:
        """In a narrow window the codebook borrows the queue's room, while it is wanted."""
        wide = self.window().width() >= WIDE_WINDOW
        self.queue.setVisible(wide or not codebook_wanted)
        self.codebook.setVisible(wide or codebook_wanted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fold(codebook_wanted=self.queue.isHidden())
        super().resizeEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.post.resume_action()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.post.action.set_aside()

    def _open_from_timeline(self, _: str, key: int) -> None:
        self.open(key)

    def _opened(self, key: int) -> None:
        self._stop_skimming()
        self.post.open(key, self.queue.wanted.search)
        level = self.editor.labels.level
        self.codebook.show_entry("Evidence" if level is None else level.label)

    def _emptied(self) -> None:
        self.codebook.show_entry("Evidence")
        self._stop_skimming()
        if not len(self._session.index.keys):
            self.post.close_post("This project has no posts. Add some from the File menu.")
        elif self.queue.at_home:
            self.post.close_post("Nothing is waiting in the inbox.")
        else:
            self.post.close_post("No post matches. Change the search, view or filters.")

    def _reloaded(self) -> None:
        self.codebook.less_reliable = self._session.less_reliable
        self._use_codebook()
        self.queue.reset()

    def _use_codebook(self) -> None:
        for part in (self.codebook, self.editor):
            part.use_codebook(self._session.project.codebook)

    def _codebook_changed(self) -> None:
        self._use_codebook()
        self.queue.filters.offer()
        self.post.refresh()
