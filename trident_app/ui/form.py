"""A dialog whose typing is never thrown away unasked."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtWidgets import QWidget

from trident_app.ui.dialog import Dialog, ask

TYPING_DELAY_MS = 300
Content = dict[str, Any]


class FormDialog(Dialog):
    """Hands what is half typed to `keep`, and an empty content when it is done with."""

    def __init__(
        self, parent: QWidget, title: str, accept: str, keep: Callable[[Content], None], width: int
    ) -> None:
        super().__init__(parent, title, accept, width=width)
        self._keep = keep
        self._untouched: Content = {}
        self._typing = QTimer(self, singleShot=True, interval=TYPING_DELAY_MS)
        self._typing.timeout.connect(self.keep_now)

    def content(self) -> Content:
        raise NotImplementedError

    def restore(self, content: Content) -> None:
        raise NotImplementedError

    def watch(self, kept: Content, *changes: SignalInstance) -> None:
        """Call it once the fields hold their first values. `kept` is from an earlier visit."""
        self._untouched = self.content()
        if kept:
            self.restore(kept)
        for change in changes:
            change.connect(self._changed)

    def keep_now(self) -> None:
        self._typing.stop()
        self._keep({} if self.content() == self._untouched else self.content())

    def set_aside(self) -> None:
        self.keep_now()
        super().reject()

    def accept(self) -> None:
        self.keep_now()
        super().accept()
        if self.result() == self.DialogCode.Accepted:
            self._keep({})

    def reject(self) -> None:
        self.keep_now()
        question = "It has not been saved. Go back to finish it, or throw it away."
        touched = self.content() != self._untouched
        if not touched or ask(self, "Discard what you typed?", question, "Discard", "Go back"):
            self._keep({})
            super().reject()

    def _changed(self) -> None:
        self._typing.start()
