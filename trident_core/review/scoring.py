"""Scores a project's posts in the background. The worker touches no database and no widget."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from trident_core.decision.heads import Features
from trident_core.domain.errors import TridentError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.faults import describe
from trident_core.inference.scorer import Scorer
from trident_core.project.store import Project
from trident_core.project.vectors import save_features
from trident_core.review.arrays import WAITING
from trident_core.review.events import Event
from trident_core.review.queue import QueueIndex

POSTS_AHEAD = 24
TICK_SECONDS = 0.06
SAVE_EVERY_TICKS = 8
SECONDS_BEFORE_ESTIMATE = 20
TRIES = 2  # for each post, each time that scoring starts


class _Worker(threading.Thread):
    def __init__(self, load: Callable[[], Scorer]) -> None:
        super().__init__(name="scoring", daemon=True)
        self._load = load
        self.todo: deque[tuple[int, Post]] = deque()
        self.done: deque[tuple[int, Prediction, Features | None]] = deque()
        self.base_id = ""
        self.fault: str | None = None
        self.stopping = threading.Event()

    def run(self) -> None:
        try:
            scorer = self._load()
        except Exception as error:
            self.fault = describe(error)
            return
        self.base_id = scorer.base_id
        while not self.stopping.wait(0 if self.todo else 0.02):
            if self.todo:
                key, post = self.todo.popleft()
                self.done.append((key, *scorer.score_with_features(post)))


class Scoring:
    """What is left to do is whatever has no prediction or a failed one, so scoring resumes.

    Its owner calls `tick` every TICK_SECONDS, and events come from that call.
    """

    def __init__(self, project: Project) -> None:
        self.scored: Event[[list[int]]] = Event()
        self.failed: Event[[str]] = Event()
        self.hold_changed: Event[[]] = Event()
        self.held = False  # by the reviewer
        self._suspensions = 0  # for other work
        self._project = project
        self._job: tuple[QueueIndex, Callable[[], Scorer]] | None = None
        self._worker: _Worker | None = None
        self._handed_out: set[int] = set()
        self._failures: Counter[int] = Counter()
        self._first: int | None = None
        self._ticks = 0

    @property
    def running(self) -> bool:
        return self._worker is not None

    def start(self, index: QueueIndex, load: Callable[[], Scorer]) -> None:
        self.stop()
        self._job = index, load
        self._index = index
        self._failures.clear()
        self._started_at = time.monotonic()
        self._waiting_at_start = len(index.waiting())
        if self._to_do(1) and not self.held:
            self._worker = _Worker(load)
            self._worker.start()

    def stop(self) -> None:
        if self._worker:
            self._worker.stopping.set()
        self._worker = None
        self._handed_out.clear()

    def hold(self, held: bool) -> None:
        self.held = held
        if self._job:
            self.start(*self._job)
        self.hold_changed.emit()

    def forget_model(self) -> None:
        self.stop()
        self._job = None

    @contextmanager
    def suspending(self) -> Iterator[None]:
        """For work that holds the database for long, on another thread."""
        self._suspensions += 1
        try:
            yield
        finally:
            self._suspensions -= 1

    @property
    def suspended(self) -> bool:
        return self._suspensions > 0

    def minutes_left(self) -> int | None:
        waiting, seconds = len(self._index.waiting()), time.monotonic() - self._started_at
        done = self._waiting_at_start - waiting
        known = done > 0 and seconds >= SECONDS_BEFORE_ESTIMATE
        return math.ceil(waiting * seconds / done / 60) if known else None

    def put_first(self, key: int) -> None:
        """The open post goes before the rest."""
        if self._worker and self._index.unanswered[key]:
            self._first = key
            self._handed_out.add(key)
            self._worker.todo.extendleft(self._project.posts([key]).items())

    def tick(self) -> None:
        worker = self._worker
        if self.suspended or worker is None:
            return
        self._ticks += 1
        try:
            if worker.fault:
                raise TridentError(worker.fault)
            wanted = any(key == self._first for key, *_ in list(worker.done))
            if worker.done and (wanted or self._ticks % SAVE_EVERY_TICKS == 0):
                self._save(worker)
            if self._worker and len(worker.todo) < POSTS_AHEAD // 2:
                next_up = self._to_do(len(self._handed_out) + POSTS_AHEAD)
                keys = [key for key in next_up if key not in self._handed_out]
                self._handed_out.update(keys)
                worker.todo.extend(self._project.posts(keys).items() if keys else ())
        except TridentError as error:
            self.stop()
            self.failed.emit(str(error))

    def _to_do(self, most: int) -> list[int]:
        """Tonight's file goes before any backlog, and both before posts with a stand-in's answer.
        Failed posts come last, when whatever stopped them has had time to pass."""
        index, waiting = self._index, self._index.waiting()
        stood_in = index.model_level[waiting] != WAITING
        turn = stood_in * (1 + (index.decided_level[waiting] >= 0))
        order = np.argsort(turn * 2**32 - index.import_key[waiting], kind="stable")
        keys: list[int] = waiting[order[:most]].tolist()
        if len(keys) < most:
            failed = np.flatnonzero(self._index.failed).tolist()
            keys += [key for key in failed if self._failures[key] < TRIES]
        return keys[:most]

    def _save(self, worker: _Worker) -> None:
        done = [worker.done.popleft() for _ in range(len(worker.done))]
        results = {key: prediction for key, prediction, _ in done}
        assert self._index.model is not None
        self._project.save_predictions(self._index.model, results)
        save_features(self._project, worker.base_id, {key: f for key, _, f in done if f})
        for key, prediction in results.items():
            self._index.note_prediction(key, prediction)
        self._failures.update(key for key, prediction in results.items() if prediction.failed)
        self._handed_out -= results.keys()
        if not self._to_do(1):
            self.stop()
            if self._project.settings.stand_ins:
                self._project.change_settings(stand_ins=())
        self.scored.emit(list(results))


def wait_for_workers() -> None:
    """The interpreter must not end under a thread that is inside onnxruntime."""
    for thread in threading.enumerate():
        if isinstance(thread, _Worker):
            thread.stopping.set()
            thread.join(30)
