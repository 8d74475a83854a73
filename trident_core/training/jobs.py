"""One job trains and exports one model: a member, with one seed, on one fold."""

import hashlib
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from trident_core.domain.posts import Record
from trident_core.metrics.human import human_band
from trident_core.training.export import export
from trident_core.training.fitting import WEIGHTS, fit
from trident_core.training.invented import Invented, load_invented
from trident_core.training.recipe import MemberRecipe, Recipe
from trident_core.training.splits import Split

DONE = "done.json"
GATE_POSTS = 40
REPORT_SECONDS = 30


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def data_fingerprint(records: Sequence[Record]) -> str:
    return fingerprint(
        [
            (
                r.post.id,
                r.post.text,
                r.post.position,
                r.post.data_set,
                human_band(r.post),
                r.labels.to_json(),
            )
            for r in records
        ]
    )


@dataclass(frozen=True)
class Job:
    member: MemberRecipe
    seed: int
    fold: int
    train: list[Record]
    held_out: list[Record]
    invented: Invented
    vocabulary: list[str]  # the same for every fold, since a member has one tokenizer
    work: Path

    @property
    def name(self) -> str:
        return f"{self.member.name}-seed{self.seed}-fold{self.fold}"

    @cached_property
    def folder(self) -> Path:
        """Named after all that shapes the weights, so a changed recipe or corpus trains anew."""
        settings = self.member.fitting.model_dump(exclude_defaults=True)
        key = fingerprint(settings, self.seed, data_fingerprint(self.train), self.invented)
        return self.work / "jobs" / f"{self.name}-{key}"

    @property
    def done(self) -> bool:
        """The layer of the vectors shapes only the export, so changing it trains nothing."""
        exported = (self.folder / DONE).exists()
        return exported and self.result().get("vector_layer") == self.member.vector_layer

    def result(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / DONE).read_bytes()))

    def __call__(self, threads: int) -> None:
        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (self.folder / WEIGHTS).exists():
            given = self.member.fitting, self.train, self.invented, self.seed, self.folder
            fit(*given, _Reporter(self.name), self.vocabulary)
        texts = [
            record.post.text for record in self.held_out[:: -(-len(self.held_out) // GATE_POSTS)]
        ]
        result = export(
            self.member.fitting, self.folder, texts, self.name, self.member.vector_layer
        )
        (self.folder / "partial").write_text(json.dumps(result))
        (self.folder / "partial").replace(self.folder / DONE)
        print(f"{self.name}: exported, {result['quantisation']}", file=sys.stderr, flush=True)


class _Reporter:
    """Plain lines, which read the same from several processes and in a cluster's logs."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._losses: list[float] = []
        self._since = time.monotonic()

    def __call__(self, step: int, steps: int, loss: float) -> None:
        self._losses.append(loss)
        elapsed, count = time.monotonic() - self._since, len(self._losses)
        if elapsed >= REPORT_SECONDS or step == steps:
            left = (steps - step) * elapsed / count / 60
            line = (
                f"step {step} of {steps}, loss {sum(self._losses) / count:.3f}, {left:.0f} min left"
            )
            print(f"{self._name}: {line}", file=sys.stderr, flush=True)
            self._losses, self._since = [], time.monotonic()


def plan_jobs(recipe: Recipe, split: Split, work: Path) -> list[Job]:
    invented = {m.name: load_invented(*recipe.data.invented, *m.invented) for m in recipe.members}
    texts = [record.post.text for record in split.train]
    return [
        Job(member, seed, fold, *split.fold(fold, member.folds), invented[member.name], texts, work)
        for member in recipe.members
        for seed in member.seeds
        for fold in range(member.folds)
    ]
