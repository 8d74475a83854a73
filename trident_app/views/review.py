"""The Review tab: queue, post and codebook, and the commands that act on them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter

from trident_app.dialogs.action import ActionDialog
from trident_app.dialogs.records import HistoryDialog
from trident_app.editing import Editing
from trident_app.session import Session
from trident_app.views.codebook import CodebookPanel
from trident_app.views.post_panel import PostPanel
from trident_app.views.queue import QueuePanel
from trident_app.wellbeing import Sitting
from trident_core.domain.codebook import Level, Timing


class ReviewTab(QSplitter):
    finished = Signal()

    def __init__(self, session: Session, editing: Editing, sitting: Sitting) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=8)
        self._session, self._editing = session, editing
        self.queue = QueuePanel(session)
        self.post = PostPanel(session, editing, sitting)
        self.codebook = CodebookPanel()
        for place, (part, width) in enumerate(
            ((self.queue, 330), (self.post, 720), (self.codebook, 280))
        ):
            self.addWidget(part)
            self.setStretchFactor(place, int(part is self.post))
            part.setMinimumWidth(int(width * 0.72))
        self.setSizes([330, 720, 280])

        self.queue.list.opened.connect(self._opened)
        self.queue.emptied.connect(self._emptied)
        self.post.editor.pointed_at.connect(self.codebook.show_entry)
        self.post.timeline.opened.connect(self._open_from_timeline)
        self.post.note.returnPressed.connect(self.queue.list.setFocus)
        self.post.command_asked.connect(self.run)
        session.reloaded.connect(self._reloaded)

        editor, rows = self.post.editor, self.queue.list
        self._on_any: dict[str, Callable[[], object]] = {
            "search": self.queue.search.setFocus,
            "codebook": self.codebook.search.setFocus,
            "queue": rows.setFocus,
            "refresh": self.queue.sort_again,
            "undo": partial(self._step, editing.undo),
            "redo": partial(self._step, editing.redo),
            "next": lambda: rows.go_to_row(rows.current_row + 1),
            "previous": lambda: rows.go_to_row(rows.current_row - 1),
        }
        self._on_post: dict[str, Callable[[int], object]] = {
            "confirm": self._confirm,
            "skip": lambda key: self._go_on() if editing.skip(key) else None,
            "action": lambda key: ActionDialog(self, session, key).run(),
            "history": self._history,
            "read": lambda _: editor.read(),
            "add_evidence": lambda _: editor.add_evidence(),
            "remove_evidence": lambda _: editor.remove_evidence(),
            "factors": lambda _: editor.pick_factor(),
            "note": lambda _: self.post.note.setFocus(),
            "reveal": lambda _: editor.text.reveal(),
            "peek": lambda _: self.post.peek(),
            **{f"level_{int(level)}": partial(self._set_level, level) for level in Level},
            **{f"timing_{each.label}": partial(self._set_timing, each) for each in Timing},
        }
        self._reloaded()

    def handles(self, command: str) -> bool:
        return command in self._on_any or command in self._on_post

    def run(self, command: str) -> None:
        self.post.save_note()
        if command in self._on_any:
            self._on_any[command]()
        elif self.post.key is not None:
            self._on_post[command](self.post.key)

    def _set_level(self, level: Level, _: int) -> None:
        self.post.editor.set_level(level)

    def _set_timing(self, timing: Timing, _: int) -> None:
        self.post.editor.set_timing(timing)

    def _confirm(self, key: int) -> None:
        editor = self.post.editor
        saw_evidence = self._session.preferences.reveal == "evidence" and editor.labels.evidence
        if editor.text.covered and not saw_evidence:
            editor.text.reveal()  # nobody confirms a post of which they have seen nothing
        elif self.post.peeking:
            self.post.peek()
            editor.hint("This is your own answer again. Press Enter to confirm it.")
        elif editor.labels.level is None:
            editor.hint("Choose a level first, with the keys 1 to 4.")
        else:
            with self.post.leaving():
                if self._editing.confirm(key):
                    self._go_on()

    def _go_on(self) -> None:
        self.queue.list.setFocus()
        if not self.queue.go_on() and self._session.index.reviewed[self.queue.list.keys].all():
            self.finished.emit()

    def _step(self, step: Callable[[], int | None]) -> None:
        if (key := step()) is not None and key != self.post.key:
            self.queue.open(key)

    def _history(self, key: int) -> None:
        dialog = HistoryDialog(self, self._session, key)
        if dialog.run() and dialog.chosen:
            self.queue.open(dialog.chosen)

    def _open_from_timeline(self, _: str, key: int) -> None:
        self.queue.open(key)

    def _opened(self, key: int) -> None:
        self.post.open(key)
        self.post.editor.text.view.show_found(self.queue.search.text())
        level = self.post.editor.labels.level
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
