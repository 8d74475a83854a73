"""All that a run will do, worked out and checked before any of it is done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from trident_core.batch.runners import Runner
from trident_core.exchange.inputs import Input
from trident_core.training.checks import can_teach_timing, check_split, labelled_posts
from trident_core.training.encoders import inspect_encoders
from trident_core.training.estimate import describe_time
from trident_core.training.held_out import ScoringJob, plan_scoring
from trident_core.training.jobs import Job, plan_jobs
from trident_core.training.recipe import MemberRecipe, Recipe
from trident_core.training.room import Needs, check_room, describe_router, needs_of
from trident_core.training.splits import Split, split_by_author

Say = Callable[[str], None]


@dataclass(frozen=True)
class Plan:
    """`obstacles` stop the run on this machine, though another may have none."""

    recipe: Recipe
    split: Split
    jobs: list[Job]
    scoring: list[ScoringJob]
    work: Path
    needs: Needs
    obstacles: list[str]

    def jobs_of(self, member: MemberRecipe) -> list[Job]:
        return [job for job in self.jobs if job.member.name == member.name]


def make_plan(recipe: Recipe, data: Sequence[Input], work: Path, runner: Runner, say: Say) -> Plan:
    """Checks everything that can be checked before training, and writes nothing of its own."""
    work = work.resolve()
    records, unusable = labelled_posts(data)
    split = split_by_author(records, recipe.data, recipe.seed)
    lines = [f"Posts without text or level, left out: {unusable}", *check_split(split, recipe)]
    if recipe != recipe.without_timing() and not can_teach_timing(split.train):
        recipe = recipe.without_timing()
        lines.append("Too few training posts have each timing, so this bundle will give none.")
    jobs = plan_jobs(recipe, split, work)
    scoring = plan_scoring(recipe, split, jobs)

    encoders = inspect_encoders(recipe.members)
    needs = needs_of(jobs, encoders, runner)
    room, shortages = check_room(needs, work, runner)
    lines += [*describe_time(jobs, scoring, encoders), *room]
    if recipe.decision.router:
        lines.append(describe_router(recipe.decision.router, runner))
    for line in lines:
        say(line)
    wanted = sorted({job.member.encoder for job in jobs if not job.done})
    absent = [why for name in wanted if (why := encoders[name].why_absent)]
    return Plan(recipe, split, jobs, scoring, work, needs, absent + shortages)
