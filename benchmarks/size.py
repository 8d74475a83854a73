"""Speed and memory on a large encrypted project: python benchmarks/size.py [POSTS]

The posts are invented: about 700 characters each, with a word distribution like real text's.
Linux and macOS only. Each step runs in its own process, so that its peak memory is its own.
"""

import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np

from trident_core.domain.codebook import FACTORS, Level
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.domain.posts import now
from trident_core.exchange.inputs import Input
from trident_core.project.annotations import Step, append
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import import_posts
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project

PASSPHRASE = "benchmark"
COMMON = "the and you my that have not just feel want tired work sleep friend night".split()  # noqa: SIM905
UNSCORED = 2_000


def write_posts(path: Path, count: int, prefix: str = "p") -> None:
    rng = np.random.default_rng(0)
    words = np.array(COMMON + ["".join(rng.choice(list("etaoinshrdlu"), 5)) for _ in range(30_000)])
    shares = np.cumsum(1 / np.arange(1, len(words) + 1))
    with path.open("w") as file:
        for n in range(count):
            text = " ".join(words[np.searchsorted(shares, rng.random(125) * shares[-1])])
            row = {
                "id": f"{prefix}{n}",
                "author": f"a{n % max(1, count // 5)}",
                "time": 1_700_000_000 + 60 * n,
                "text": text,
            }
            labels = {
                "level": Level(n % 4).label,
                "evidence": [text[:20]],
                "factors": [FACTORS[n % 24]],
            }
            file.write(json.dumps(row | labels) + "\n")


@contextmanager
def timed(title: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"{title}: {time.perf_counter() - started:.2f} s, peak {peak:.0f} MB", flush=True)


def percentile(title: str, action: Callable[[], object], times: int) -> None:
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    took = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        QApplication.processEvents()  # the repaint counts
        took.append(1000 * (time.perf_counter() - started))
        loop = QEventLoop()
        QTimer.singleShot(40, loop.quit)
        loop.exec()
    print(f"{title}: {np.percentile(took, 95):.0f} ms at the 95th percentile", flush=True)


def importing(folder: Path, count: int) -> None:
    titles = {"first": "1,000 into an empty project", "all": f"{count:,}", "more": "1,000 more"}
    for name, title in titles.items():
        project = Project(folder / "a.trident", PASSPHRASE, create=name == "first")
        with timed(f"Import {title}"), project:
            import_posts(project, Input.of_file(folder / f"{name}.jsonl"), "benchmark")


def store_answers(folder: Path, count: int) -> None:
    """Made-up answers for most posts, which would take hours to score, and follow-ups."""
    from trident_core.inference.bundle import open_bundle

    rng, model = np.random.default_rng(0), open_bundle().id
    with Project(folder / "a.trident", PASSPHRASE) as project:
        for keys in chunks(range(UNSCORED + 1, count + 2_001), 10_000):
            answers = {}
            for key, post in project.posts(keys).items():
                chances = rng.dirichlet([1] * 4).round(6)
                labels = Labels(
                    Level(chances.argmax()), (Span.of(post.text, 0, 20),), FACTORS[key % 20 :][:3]
                )
                answers[key] = Prediction(
                    labels, tuple(chances.tolist()), dict.fromkeys(FACTORS, 0.1234)
                )
            project.save_predictions(model, answers)
        followed = [
            Step(
                key, Action(ActionKind.MONITOR, "Ana", now(), "Ana", now() + timedelta(hours=hours))
            )
            for hours, key in enumerate(range(UNSCORED + 1, count, 100), -20)
        ]
        append(project, *followed)


def reviewing(folder: Path, count: int) -> None:
    from PySide6.QtWidgets import QApplication

    from trident_app.main import set_up
    from trident_app.shell import commands
    from trident_app.shell.commands import Tab
    from trident_app.shell.preferences import Preferences
    from trident_app.shell.window import MainWindow
    from trident_core.review.scoring import wait_for_workers

    app = QApplication([])
    set_up(app)
    window = MainWindow(Preferences())
    window.resize(1366, 768)
    window.show()
    with timed("Open, from the passphrase to the first post"):
        window.show_project((Project(folder / "a.trident", PASSPHRASE), "Benchmark"))
        app.processEvents()
    assert window.workspace is not None
    queue, session = window.workspace.review.queue, window.workspace.session
    waiting = len(session.index.waiting())
    while len(session.index.waiting()) == waiting:
        app.processEvents()
        time.sleep(0.02)
    percentile("Next post while scoring", lambda: window.run(commands.NEXT), 100)
    # A severe post takes a second Enter, to pass over the offer of an action. Both are timed.
    queue.list.go_to_row(0)
    percentile("Confirm while scoring", lambda: window.run(commands.CONFIRM), 200)
    assert session.index.reviewed.sum() >= 90, "Enter confirmed too little to be worth timing"
    people = window.workspace.people
    with timed(f"Open People, of {len(session.index.authors):,} authors"):
        window.run(commands.TABS[Tab.PEOPLE])
        app.processEvents()
    rows = iter(range(1, 1_000))
    percentile("Next person while scoring", lambda: people.table.selectRow(next(rows)), 100)
    assert people.page.entries and session.scoring.running
    window.run(commands.TABS[Tab.REVIEW])
    for words in ("the", "tired", '"just feel" night'):
        queue.filters.search.setText(words)
        percentile(f"Search for {words}", queue.apply, 5)
    queue.filters.search.clear()
    queue.filters.level.choose(Level.ATTEMPT)
    percentile("Filter by level", queue.apply, 5)
    window.close()
    wait_for_workers()


def exporting(folder: Path, extension: str) -> None:
    with Project(folder / "a.trident", PASSPHRASE) as project, timed(f"Export to {extension}"):
        export(project, ExportRequest(folder / f"out.{extension}"), "benchmark")


def scoring_a_dump(folder: Path, count: int) -> None:
    """The model reads one post in 500. The rest have no words, or this would take hours."""
    import zstandard

    from trident_core.batch.scoring import ScoringTask, score_file
    from trident_core.exchange.rows import ReadOptions

    with zstandard.open(folder / "dump.zst", "wt") as dump:
        for n in range(count):
            text = "." * 700 if n % 500 else " ".join(COMMON * 9)
            row = {"id": f"c{n}", "subreddit": "x", "created_utc": 1_700_000_000, "body": text}
            dump.write(json.dumps(row) + "\n")
    with timed(f"Score a dump of {count:,}"):
        score_file(ScoringTask(folder / "dump.zst", ReadOptions()), folder / "scored.jsonl")


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    total = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        for part, size in (("first", 1_000), ("all", total), ("more", 1_000)):
            write_posts(Path(scratch, f"{part}.jsonl"), size, part)
        formats = ("jsonl", "csv", "xlsx") if total <= 100_000 else ("jsonl",)
        steps = [
            (importing, total),
            (store_answers, total),
            (reviewing, total),
            *((exporting, f) for f in formats),
            *((scoring_a_dump, size) for size in (10_000, 100_000) if size <= total),
        ]
        for step, argument in steps:
            process = multiprocessing.get_context("spawn").Process(
                target=step, args=(Path(scratch), argument)
            )
            process.start()
            process.join()
