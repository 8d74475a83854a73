"""Scores a file of any size in flat memory, going on from where an interrupted run stopped."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from trident_core.batch.runners import Runner
from trident_core.domain.errors import InputError, TridentError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Record
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.tables.parsing import Purpose
from trident_core.exchange.writing import format_for, write_records
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import model_id
from trident_core.routing import load_scorer

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class ScoringTask:
    source: Path
    options: ReadOptions
    model: Path | None = None
    router: str | None = None

    def records(self) -> Iterator[Record]:
        return Input.of_file(self.source, self.options).records(Purpose.POSTS)


@dataclass(frozen=True)
class Outcome:
    posts: int
    not_scored: int
    notes: list[str]


@dataclass(frozen=True)
class Shard:
    """Every `count`-th post from `index`. Its journal has one line for each post done."""

    task: ScoringTask
    journal: Path
    index: int
    count: int

    def __call__(self, threads: int | None, report: Callable[[int], None] | None = None) -> None:
        scorer = load_scorer(open_bundle(self.task.model), self.task.router)
        done = self._whole_lines()
        mine = islice(self.task.records(), self.index + done * self.count, None, self.count)
        with self.journal.open("a", encoding="ascii", newline="\n", buffering=1) as journal:
            for record in scorer.score_all((record.post for record in mine), threads):
                assert record.prediction is not None
                journal.write(json.dumps(record.prediction.to_json()) + "\n")
                done += 1
                if report:
                    report(done)

    def _whole_lines(self) -> int:
        """Counts finished posts, and cuts off a line that an interruption left half written."""
        self.journal.touch(mode=0o600)
        lines = size = 0
        with self.journal.open("rb+") as journal:
            for line in journal:
                if line.endswith(b"\n"):
                    lines, size = lines + 1, size + len(line)
            journal.truncate(size)
        return lines


def score_file(
    task: ScoringTask,
    output: Path,
    format_name: str | None = None,
    *,
    shards: int = 1,
    runner: Runner | None = None,
    progress: Progress = lambda done, total: None,
) -> Outcome:
    runner = runner or Runner()
    runner.check()
    format_for(output, format_name)
    if output.resolve() == task.source.resolve():
        raise InputError(f"{output.name} is the input. Choose another name for the output.")
    bundle = open_bundle(task.model)
    bundle.verify()
    model = model_id(bundle, task.router)

    # A first pass finds a bad row before hours are spent, and ties the journals to these posts.
    digest, total = hashlib.sha256(f"{model} {shards}".encode()), 0
    for record in task.records():
        digest.update(f"{record.post.position} {record.post.text}\0".encode())
        total += 1
    folder = output.resolve().with_name(f".{output.name}.progress")
    parts = [
        Shard(task, folder / f"{digest.hexdigest()[:16]}-{index}", index, shards)
        for index in range(shards)
    ]
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        if shards == 1 and runner.slurm is None:
            parts[0](runner.workers, lambda done: progress(done, total))
        else:
            runner.run(parts, folder / "slurm")
    except OSError as error:
        raise TridentError(f"{output.name} could not be written: {error.strerror}.") from None
    finally:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()

    def scored() -> Iterator[Record]:
        with ExitStack() as stack:
            journals = [stack.enter_context(part.journal.open(encoding="ascii")) for part in parts]
            for record, journal in zip(task.records(), cycle(journals)):
                prediction = Prediction.from_json(json.loads(journal.readline()))
                yield replace(record, prediction=prediction, model=model)

    notes = write_records(scored, output, format_name)
    not_scored = 0
    for part in parts:
        with part.journal.open(encoding="ascii") as journal:
            not_scored += sum(line.startswith('{"error"') for line in journal)
    shutil.rmtree(folder)
    return Outcome(total, not_scored, notes)
