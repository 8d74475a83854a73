"""Scores a file of any size in flat memory, going on from where an interrupted run stopped."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from trident_core.batch.journal import Journal
from trident_core.batch.runners import Runner
from trident_core.domain.errors import InputError
from trident_core.domain.files import drafting
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Record
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import Purpose, ReadOptions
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
    gpu: bool = False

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
    journal: Journal
    index: int
    count: int

    @property
    def name(self) -> str:
        return f"shard {self.index + 1}"

    def __call__(self, threads: int | None, report: Callable[[int], None] | None = None) -> None:
        scorer = load_scorer(open_bundle(self.task.model), self.task.router, self.task.gpu)
        start = self.index + self.journal.count() * self.count
        posts = (record.post for record in islice(self.task.records(), start, None, self.count))
        answers = (record.prediction for record in scorer.score_all(posts, threads))
        for done in self.journal.extend(each.to_json() for each in answers if each is not None):
            if report:
                report(done)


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
    given = Input.of_file(task.source, task.options)
    for record in given.records(Purpose.POSTS):
        digest.update(f"{record.post.position} {record.post.text}\0".encode())
        total += 1
    folder = output.resolve().with_name(f".{output.name}.progress")
    parts = [
        Shard(task, Journal(folder / f"{digest.hexdigest()[:16]}-{index}"), index, shards)
        for index in range(shards)
    ]

    def scored() -> Iterator[Record]:
        journals = [part.journal.entries() for part in parts]
        for record, journal in zip(task.records(), cycle(journals)):
            yield replace(record, prediction=Prediction.from_json(next(journal)), model=model)

    with drafting(output, alone=True):  # two runs would write into each other's journals
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            if shards == 1 and runner.slurm is None:
                parts[0](runner.workers, lambda done: progress(done, total))
            else:
                runner.run(parts, folder / "slurm")
        finally:
            if not any(folder.iterdir()):
                folder.rmdir()
        notes = write_records(scored, output, format_name, bundle.codebook)
        not_scored = sum("error" in entry for part in parts for entry in part.journal.entries())
        shutil.rmtree(folder)
    return Outcome(total, not_scored, [*given.account.lines(), *notes])
