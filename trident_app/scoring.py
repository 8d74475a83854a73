"""Scores a project's posts in the background. The worker touches no database and no widget."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from trident_core.domain.errors import TridentError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.faults import describe
from trident_core.inference.scorer import Scorer
from trident_core.project.index import WAITING, QueueIndex
from trident_core.project.store import Project

POSTS_AHEAD = 24
TICK_MS = 60
SAVE_EVERY_TICKS = 8
SECONDS_BEFORE_ESTIMATE = 20


class _Worker(threading.Thread):
    def __init__(self, load: Callable[[], Scorer]) -> None:
        super().__init__(name="scoring", daemon=True)
        self._load = load
        self.todo: deque[tuple[int, Post]] = deque()
        self.done: deque[tuple[int, Prediction]] = deque()
        self.fault: str | None = None
        self.stopping = threading.Event()

    def run(self) -> None:
        try:
            scorer = self._load()
        except Exception as error:
            self.fault = describe(error)
            return
        while not self.stopping.wait(0 if self.todo else 0.02):
            if self.todo:
                key, post = self.todo.popleft()
                self.done.append((key, scorer.score(post)))


class Scoring(QObject):
    """What is left to do is whatever has no prediction, so scoring resumes after a crash."""

    scored = Signal(list)
    failed = Signal(str)

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self._worker: _Worker | None = None
        self._handed_out: set[int] = set()
        self._first: int | None = None
        self._ticks = 0
        self.paused = False
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)

    @property
    def running(self) -> bool:
        return self._worker is not None

    def start(self, index: QueueIndex, model: str, load: Callable[[], Scorer]) -> None:
        self.stop()
        self._index, self._model = index, model
        self._started_at, self._waiting_at_start = time.monotonic(), len(index.waiting())
        if self._waiting_at_start:
            self._worker = _Worker(load)
            self._worker.start()
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        if self._worker:
            self._worker.stopping.set()
        self._worker = None
        self._handed_out.clear()

    def minutes_left(self) -> int | None:
        waiting, seconds = len(self._index.waiting()), time.monotonic() - self._started_at
        done = self._waiting_at_start - waiting
        known = done > 0 and seconds >= SECONDS_BEFORE_ESTIMATE
        return math.ceil(waiting * seconds / done / 60) if known else None

    def put_first(self, key: int) -> None:
        """The open post goes before the rest."""
        if self._worker and self._index.model_level[key] == WAITING:
            self._first = key
            self._handed_out.add(key)
            self._worker.todo.extendleft(self._project.posts([key]).items())

    def _tick(self) -> None:
        worker = self._worker
        if self.paused or worker is None:
            return
        self._ticks += 1
        try:
            if worker.fault:
                raise TridentError(worker.fault)
            wanted = any(key == self._first for key, _ in list(worker.done))
            if worker.done and (wanted or self._ticks % SAVE_EVERY_TICKS == 0):
                self._save(worker)
            if self._worker and len(worker.todo) < POSTS_AHEAD // 2:
                waiting = self._index.waiting()[: len(self._handed_out) + POSTS_AHEAD].tolist()
                keys = [key for key in waiting if key not in self._handed_out]
                self._handed_out.update(keys)
                worker.todo.extend(self._project.posts(keys).items() if keys else ())
        except TridentError as error:
            self.stop()
            self.failed.emit(str(error))

    def _save(self, worker: _Worker) -> None:
        results = dict(worker.done.popleft() for _ in range(len(worker.done)))
        self._project.save_predictions(self._model, results)
        for key, prediction in results.items():
            self._index.note_prediction(key, prediction)
        self._handed_out -= results.keys()
        if not len(self._index.waiting()):
            self.stop()
        self.scored.emit(list(results))


def wait_for_workers() -> None:
    """The interpreter must not end under a thread that is inside onnxruntime."""
    for thread in threading.enumerate():
        if isinstance(thread, _Worker):
            thread.stopping.set()
            thread.join(30)
