"""What a runner runs, and how it tells of its progress."""

import sys
import time
from typing import Protocol

REPORT_SECONDS = 30


class Task(Protocol):
    """Work that keeps its results on disk, and goes on from them when it is called again."""

    @property
    def name(self) -> str: ...

    def __call__(self, threads: int) -> None: ...


def report(name: str, news: str) -> None:
    """Plain lines, which read the same from several processes and in a cluster's logs."""
    print(f"{name}: {news}", file=sys.stderr, flush=True)


class ProgressLines:
    """Reports now and then how far a task is, with the time left and any mean loss."""

    def __init__(self, name: str, unit: str) -> None:
        self._name = name
        self._unit = unit
        self._losses: list[float] = []
        self._since = time.monotonic()

    def __call__(self, done: int, total: int, loss: float = 0.0) -> None:
        self._losses.append(loss)
        elapsed, count = time.monotonic() - self._since, len(self._losses)
        if elapsed >= REPORT_SECONDS or done == total:
            left = (total - done) * elapsed / count / 60
            mean = f", loss {sum(self._losses) / count:.3f}" if any(self._losses) else ""
            report(self._name, f"{self._unit} {done} of {total}{mean}, {left:.0f} min left")
            self._losses, self._since = [], time.monotonic()
