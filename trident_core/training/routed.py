"""The job that asks the router about the test posts, so that the ablation can show its worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from trident_core.batch.journal import Journal
from trident_core.batch.runners import Runner
from trident_core.batch.tasks import ProgressLines
from trident_core.domain.errors import InputError
from trident_core.domain.posts import Post
from trident_core.routing import download_model, load_router
from trident_core.routing.sizes import router_needs, why_router_does_not_fit
from trident_core.training.jobs import fingerprint
from trident_core.training.networks import load_config
from trident_core.training.room import LIBRARY_MEMORY


@dataclass(frozen=True)
class RoutingJob:
    router: str
    posts: Sequence[Post]
    work: Path
    name: str = "router"

    @property
    def journal(self) -> Journal:
        key = fingerprint(self.router, [post.text for post in self.posts])
        return Journal(self.work / "scores" / f"router-{key}.jsonl")

    def __call__(self, threads: int) -> None:
        torch.set_num_threads(threads)
        judge, journal = load_router(self.router), self.journal
        progress = ProgressLines(self.name, "post")
        for done in journal.extend(judge(post.text) for post in self.posts[journal.count() :]):
            progress(done, len(self.posts))


def routed_attempts(job: RoutingJob, runner: Runner, logs: Path) -> list[str]:
    """The ids of the posts that the router calls attempts."""
    if job.journal.count() < len(job.posts):
        config = load_config(job.router)
        if runner.slurm is None and (why := why_router_does_not_fit(job.router, config)):
            raise InputError(why)  # before a download that can be over 100 GB
        if not Path(job.router).is_dir():
            download_model(job.router)
        runner.run([job], logs, 2 * LIBRARY_MEMORY + router_needs(config)[1])
    verdicts = zip(job.posts, job.journal.entries(), strict=True)
    return [post.id for post, is_attempt in verdicts if is_attempt]
