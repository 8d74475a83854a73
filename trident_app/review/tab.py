"""The Review tab: queue, post and codebook, and the commands that act on them."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter

from trident_app.people.action import ActionDialog
from trident_app.review.codebook import CodebookPanel
from trident_app.review.history import HistoryDialog
from trident_app.review.label_editor import LabelEditor
from trident_app.review.lowering import agrees_to_lower
from trident_app.review.post_panel import PostPanel
from trident_app.review.queue import QueuePanel
from trident_app.review.wellbeing import Sitting
from trident_app.shell.session import WindowSession
from trident_core.review.editing import WouldLowerError
from trident_core.review.intents import Confirm, LabelIntent, Skip


class ReviewTab(QSplitter):
    finished = Signal()

    def __init__(self, session: WindowSession, sitting: Sitting) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=8)
        self._session = session
        self.queue = QueuePanel(session)
        self.post = PostPanel(session, sitting)
        self.editor: LabelEditor = self.post.editor
        self.codebook = CodebookPanel(session.project.codebook)
        for place, (part, width) in enumerate(
            ((self.queue, 330), (self.post, 720), (self.codebook, 280))
        ):
            self.addWidget(part)
            self.setStretchFactor(place, int(part is self.post))
            part.setMinimumWidth(int(width * 0.72))
        self.setSizes([330, 720, 280])

        self.queue.list.opened.connect(self._opened)
        self.queue.emptied.connect(self._emptied)
        self.editor.pointed_at.connect(self.codebook.show_entry)
        self.post.timeline.opened.connect(self._open_from_timeline)
        self.post.note.returnPressed.connect(self.focus_queue)
        session.reloaded.connect(self._reloaded)
        self._reloaded()

    @property
    def key(self) -> int | None:
        return self.post.key

    def listed(self) -> list[int]:
        return list(self.queue.list.keys.tolist())

    def open(self, key: int) -> None:
        if key != self.key:
            self.queue.open(key)

    def save_note(self) -> None:
        self.post.save_note()

    def focus_queue(self) -> None:
        self.queue.list.setFocus()

    def focus_search(self) -> None:
        self.queue.search.setFocus()

    def focus_codebook(self) -> None:
        self.codebook.search.setFocus()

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

    def pick_factor(self) -> None:
        if self.key is not None:
            self.editor.pick_factor()

    def record_action(self) -> None:
        if self.key is not None:
            ActionDialog(self, self._session, self.key).run()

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
        if editor.text.covered and not saw_evidence:
            editor.reveal()  # nobody confirms a post of which they have seen nothing
        elif self.post.peeking:
            self.post.peek()
            editor.hint("This is your own answer again. Press Enter to confirm it.")
        elif editor.labels.level is None:
            editor.hint("Choose a level first, with the keys 1 to 4.")
        else:
            self._confirm(self.key)

    def _confirm(self, key: int, may_lower: bool = False) -> None:
        try:
            with self.post.leaving():
                if self._session.perform(key, Confirm(may_lower)):
                    self._go_on()
        except WouldLowerError as lowering:
            if agrees_to_lower(self, lowering):
                self._confirm(key, may_lower=True)

    def _go_on(self) -> None:
        self.focus_queue()
        if not self.queue.go_on() and self._session.index.reviewed[self.queue.list.keys].all():
            self.finished.emit()

    def _open_from_timeline(self, _: str, key: int) -> None:
        self.open(key)

    def _opened(self, key: int) -> None:
        self.post.open(key)
        self.editor.text.view.show_found(self.queue.search.text())
        level = self.editor.labels.level
        self.codebook.show_entry("Evidence" if level is None else level.label)

    def _emptied(self) -> None:
        self.codebook.show_entry("Evidence")
        if len(self._session.index.keys):
            self.post.close_post(
                "No post matches. Change the search or filters, or choose Show all."
            )
        else:
            self.post.close_post("This project has no posts. Add some from the File menu.")

    def _reloaded(self) -> None:
        self.codebook.less_reliable = self._session.less_reliable
        self.queue.reset()
