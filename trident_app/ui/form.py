"""Forms whose typing is never thrown away unasked."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtWidgets import QWidget

from trident_app.ui.dialog import Dialog, ask

TYPING_DELAY_MS = 300
Content = dict[str, Any]


def after_typing(parent: QWidget, then: Callable[[], object], *changes: SignalInstance) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=TYPING_DELAY_MS)
    timer.timeout.connect(then)
    for change in changes:
        change.connect(lambda *_: timer.start())
    return timer


def agrees_to_discard(parent: QWidget) -> bool:
    question = "It has not been saved. Go back to finish it, or throw it away."
    return ask(parent, "Discard what you typed?", question, "Discard", "Go back")


class FormDialog(Dialog):
    """Hands what is half typed to `keep`, and an empty content when it is done with."""

    def __init__(
        self, parent: QWidget, title: str, accept: str, keep: Callable[[Content], None], width: int
    ) -> None:
        super().__init__(parent, title, accept, width=width)
        self._keep = keep
        self._untouched: Content = {}

    def content(self) -> Content:
        raise NotImplementedError

    def restore(self, content: Content) -> None:
        raise NotImplementedError

    def watch(self, kept: Content, *changes: SignalInstance) -> None:
        """Call it once the fields hold their first values. `kept` is from an earlier visit."""
        self._untouched = self.content()
        if kept:
            self.restore(kept)
        self._typing = after_typing(self, self.keep_now, *changes)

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
        if self.content() == self._untouched or agrees_to_discard(self):
            self._keep({})
            super().reject()
