"""Runs slow work off the window's thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from trident_app.ui.controls import label
from trident_app.ui.dialog import Dialog
from trident_core.domain.errors import CancelledError
from trident_core.faults import describe

T = TypeVar("T")
Progress = Callable[..., None]
POLL_MS = 20


def _in_thread(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="task").start()
    return future


class Background(QObject):
    """Work whose result a view shows when it comes. Only the latest request is answered."""

    finished = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: Future[Any] | None = None
        self._next: Callable[[], Any] | None = None
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def request(self, work: Callable[[], Any]) -> None:
        self._next = work
        self._timer.start()
        self._poll()

    def abandon(self) -> None:
        """Waits for running work, so that the project can be closed or replaced."""
        self._timer.stop()
        if self._running:
            self._running.exception()
        self._running = self._next = None

    def _poll(self) -> None:
        if self._running and not self._running.done():
            return
        if self._next:
            self._running, self._next = _in_thread(self._next), None
        elif done := self._running:
            self._timer.stop()
            self._running = None
            if error := done.exception():
                self.failed.emit(describe(error))
            else:
                self.finished.emit(done.result())


class TaskDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, work: Callable[[Progress], Any], cancellable: bool
    ) -> None:
        super().__init__(parent, title, accept=None, reject="Cancel" if cancellable else None)
        self._cancellable, self._cancelled = cancellable, False
        self._state: tuple[int, int | None] | None = None
        self._count = label("Working…", "muted")
        self._bar = QProgressBar(textVisible=False, maximum=0)
        self._bar.setAccessibleName(title)
        self.add(self._bar, self._count)
        self.future = _in_thread(lambda: work(self._report))
        timer = QTimer(self, interval=POLL_MS)
        timer.timeout.connect(self._poll)
        timer.start()

    def _report(self, done: int, total: int | None = None) -> None:
        if self._cancelled:
            raise CancelledError
        self._state = done, total

    def _poll(self) -> None:
        if self.future.done():
            self.done(0)
        elif self._cancelled:
            self._count.setText("Cancelling…")
        elif self._state:
            done, total = self._state
            self._bar.setRange(0, total or 0)
            self._bar.setValue(done)
            self._count.setText(f"{done:,} of {total:,}" if total else f"{done:,} rows")

    def reject(self) -> None:
        self._cancelled = self._cancellable


def run_task(
    parent: QWidget, title: str, work: Callable[[Progress], T], cancellable: bool = False
) -> T:
    """Shows progress until `work` ends, then gives its result or raises its error."""
    dialog = TaskDialog(parent, title, work, cancellable)
    dialog.run()
    result: T = dialog.future.result()
    return result
