"""Jobs that score held-out posts with the exported files, and save each post as it is done."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from trident_core.batch.journal import Journal
from trident_core.batch.tasks import ProgressLines, report
from trident_core.decision.levels import Floats
from trident_core.domain.codebook import Level
from trident_core.domain.errors import TridentError
from trident_core.domain.posts import Post, Record
from trident_core.inference.bundle import MemberSpec, file_hash
from trident_core.inference.members import Member
from trident_core.inference.runtime import GpuError, gpu_provider
from trident_core.inference.screening import why_unreadable
from trident_core.inference.views import PostViews, digest_guide
from trident_core.training.export import MODEL_FILE
from trident_core.training.jobs import Job, fingerprint, member_spec
from trident_core.training.recipe import MemberRecipe, Recipe
from trident_core.training.splits import Split
from trident_core.training.stored import Scored

DRAFT = "bundle"


@dataclass(frozen=True)
class ScoringJob:
    """One member's scores for the posts of one side. `guide` picks its digest, if it reads one."""

    name: str
    side: str
    models: Sequence[Job]
    guide: Sequence[Job]
    parts: tuple[str, ...]
    posts: Sequence[Post]
    neutral_identity: bool

    @property
    def member(self) -> MemberRecipe:
        return self.models[0].member

    @property
    def _specs(self) -> list[MemberSpec]:
        return [member_spec(jobs) for jobs in (self.models, self.guide) if jobs]

    @property
    def journal(self) -> Journal:
        """Named after all that shapes the scores. Labels do not, nor do the other members."""
        key = fingerprint(
            [file_hash(job.folder / MODEL_FILE) for job in (*self.models, *self.guide)],
            [spec.model_dump() for spec in self._specs],
            self.parts,
            self.neutral_identity,
            [(post.text, post.position) for post in self.posts],
        )
        return Journal(self.models[0].work / "scores" / f"{self.name}-{key}.jsonl")

    @property
    def posts_left(self) -> int:
        trained = all(job.done for job in (*self.models, *self.guide))
        return len(self.posts) - (self.journal.count() if trained else 0)

    def __call__(self, threads: int) -> None:
        journal, progress = self.journal, ProgressLines(self.name, "post")
        journal.path.parent.mkdir(exist_ok=True)
        members = self._load(self.models[0].work / DRAFT)
        pool = ThreadPoolExecutor(threads)
        try:
            rows = pool.map(lambda post: self._read(members, post), self.posts[journal.count() :])
            for done in journal.extend(rows):
                progress(done, len(self.posts))
        finally:
            pool.shutdown(cancel_futures=True)

    def _load(self, folder: Path) -> dict[str, Member]:
        if provider := gpu_provider():
            try:
                members = {spec.name: Member(spec, folder, gpu=True) for spec in self._specs}
            except GpuError as error:
                report(self.name, f"{error} Using the processor.")
            else:
                report(self.name, f"using {provider}, which agrees with the processor")
                return members
        return {spec.name: Member(spec, folder) for spec in self._specs}

    def _read(self, members: dict[str, Member], post: Post) -> dict[str, Any]:
        views = PostViews(members, post, self.neutral_identity)
        name = self.member.name
        readers: dict[str, Callable[[], Floats]] = {
            "levels": lambda: views.neutral(name).level(),
            "timings": lambda: views.neutral(name).timing(),
            "factors": lambda: views.as_written(name).factors(),
            "words": lambda: np.array([views.as_written(name).word_scores(n) for n in Level if n]),
        }
        scores = {part: readers[part]() for part in self.parts}
        if not all(np.isfinite(each).all() for each in scores.values()):
            raise TridentError(f"{name} gives scores that are not numbers: its training diverged.")
        return {part: each.tolist() for part, each in scores.items()}


def plan_scoring(recipe: Recipe, split: Split, jobs: Sequence[Job]) -> list[ScoringJob]:
    """Each member as deployed on development and test, and each fold of the pool on its own."""
    models = {m.name: [job for job in jobs if job.member == m] for m in recipe.members}
    neutral, planned = recipe.decision.neutral_identity, []
    unreadable = cache(why_unreadable)

    def posts(records: Sequence[Record]) -> list[Post]:
        return [record.post for record in records if not unreadable(record.post.text)]

    for member in recipe.members:
        mine, guide = models[member.name], []
        if member.digest_words:
            guide = models[digest_guide(map(member_spec, models.values())).name]
        gives = {
            "levels": member.level_weight,
            "timings": member.timing_weight,
            "factors": member.gives_factors,
            "words": member.gives_evidence,
        }
        parts = tuple(part for part, given in gives.items() if given)
        for side, records in (("development", split.development), ("test", split.test)):
            name = f"{member.name}-{side}"
            planned.append(ScoringJob(name, side, mine, guide, parts, posts(records), neutral))
        if member.gives_factors and member.folds > 1:
            planned += [
                ScoringJob(
                    job.name, "out_of_fold", [job], [], ("factors",), posts(job.held_out), neutral
                )
                for job in mine
            ]
    return planned


def gather(jobs: Sequence[ScoringJob], side: str, records: Sequence[Record]) -> list[Scored]:
    """Joins the members' journals by post. Out of fold, a member's seeds are averaged."""
    found: dict[str, dict[tuple[str, str], list[Any]]] = {}
    for job in jobs:
        if job.side == side:
            for post, entry in zip(job.posts, job.journal.entries(), strict=True):
                for part, scores in entry.items():
                    of_post = found.setdefault(post.id, {})
                    of_post.setdefault((part, job.member.name), []).append(scores)
    scored = [Scored(record) for record in records if record.post.id in found]
    for each in scored:
        for (part, member), seeds in found[each.record.post.id].items():
            getattr(each, part)[member] = np.mean(seeds, axis=0)
    return scored
