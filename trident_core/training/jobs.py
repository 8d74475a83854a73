"""One job trains and exports one model: a member, with one seed, on one fold."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from trident_core.batch.tasks import ProgressLines, report
from trident_core.domain.errors import TridentError
from trident_core.domain.posts import Record
from trident_core.inference.bundle import MemberSpec
from trident_core.metrics.human import human_band
from trident_core.training.export import export
from trident_core.training.fitting import WEIGHTS, fit
from trident_core.training.invented import Invented, load_invented
from trident_core.training.recipe import MemberRecipe, Recipe
from trident_core.training.splits import Split

DONE = "done.json"
GATE_POSTS = 40
# Raise this when the same settings come to train other weights, so that no old job is reused.
TRAINING_REVISION = 2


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
        data = data_fingerprint(self.train)
        key = fingerprint(TRAINING_REVISION, settings, self.seed, data, self.invented)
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
            try:
                fit(*given, ProgressLines(self.name, "step"), self.vocabulary)
            except torch.OutOfMemoryError:
                raise TridentError(
                    f"{self.name} does not fit in the GPU's memory. Lower its batch_tokens."
                ) from None
            torch.cuda.empty_cache()  # scoring and the router need the GPU next
        texts = [
            record.post.text for record in self.held_out[:: -(-len(self.held_out) // GATE_POSTS)]
        ]
        result = export(
            self.member.fitting, self.folder, texts, self.name, self.member.vector_layer
        )
        (self.folder / "partial").write_text(json.dumps(result))
        (self.folder / "partial").replace(self.folder / DONE)
        report(self.name, f"exported, {result['quantisation']}")


def member_spec(jobs: Sequence[Job]) -> MemberSpec:
    """How a bundle names and runs these models of one member."""
    member = jobs[0].member
    shared = {"name", "kind", "window", "digest_words", "position_marker", "vector_layer"}
    return MemberSpec(
        files=tuple(f"{job.name}.onnx" for job in jobs),
        tokenizer=f"{member.name}.tokenizer.json",
        gives_timing=member.timing_weight > 0,
        **member.model_dump(include=shared),
    )


def plan_jobs(recipe: Recipe, split: Split, work: Path) -> list[Job]:
    invented = {m.name: load_invented(*recipe.data.invented, *m.invented) for m in recipe.members}
    texts = [record.post.text for record in split.train]
    return [
        Job(member, seed, fold, *split.fold(fold, member.folds), invented[member.name], texts, work)
        for member in recipe.members
        for seed in member.seeds
        for fold in range(member.folds)
    ]
