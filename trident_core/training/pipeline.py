"""From a recipe and labelled posts to a measured bundle."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from trident_core import __version__
from trident_core.batch.runners import Runner
from trident_core.decision.policy import Policy
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Record, now
from trident_core.exchange.inputs import Input
from trident_core.exchange.writing import write_records
from trident_core.inference.bundle import CARD, MANIFEST, Bundle, Manifest, MemberSpec, file_hash
from trident_core.inference.members import Member, MemberView
from trident_core.inference.scorer import Scorer, final_check
from trident_core.inference.screening import why_unreadable
from trident_core.routing import download_model, load_router
from trident_core.training.ablation import AUDIT
from trident_core.training.calibration import HeldOut, calibrate, unfitted_policy
from trident_core.training.card import model_card
from trident_core.training.checks import can_teach_timing, check_split, labelled_posts
from trident_core.training.estimate import describe_jobs
from trident_core.training.export import MODEL_FILE, WEIGHT_PARTS
from trident_core.training.fitting import TOKENIZER_FILE
from trident_core.training.jobs import Job, data_fingerprint, fingerprint, plan_jobs
from trident_core.training.measuring import measure
from trident_core.training.networks import load_config
from trident_core.training.recipe import MemberRecipe, Recipe
from trident_core.training.splits import Split, split_by_author
from trident_core.training.stored import Scored, cached_scores, read_post

Say = Callable[[str], None]
_LIBRARIES = ("torch", "transformers", "tokenizers", "onnx", "onnxruntime", "numpy")


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    split: Split
    jobs: list[Job]
    work: Path

    def jobs_of(self, member: MemberRecipe) -> list[Job]:
        return [job for job in self.jobs if job.member.name == member.name]


def make_plan(
    recipe: Recipe, data: Sequence[Input], work: Path, say: Say, will_train: bool = True
) -> Plan:
    """Checks everything that can be checked before training, and writes nothing."""
    records, unusable = labelled_posts(data)
    split = split_by_author(records, recipe.data, recipe.seed)
    report = check_split(split, recipe)
    if recipe != recipe.without_timing() and not can_teach_timing(split.train):
        recipe = recipe.without_timing()
        report.append("Too few training posts have each timing, so this bundle will give none.")
    jobs = plan_jobs(recipe, split, work.resolve())
    for line in (f"Posts without text or level, left out: {unusable}", *report):
        say(line)
    for line in describe_jobs(jobs, must_exist=will_train):
        say(line)
    return Plan(recipe, split, jobs, work.resolve())


def train(
    recipe: Recipe, data: Sequence[Input], out: Path, work: Path, runner: Runner, say: Say
) -> Bundle:
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not a bundle. Choose a new or empty folder.")
    if work.resolve().is_relative_to(out.resolve()):
        raise InputError("The work folder holds posts, so it cannot be inside the bundle.")
    runner.check()
    plan = make_plan(recipe, data, work, say)
    recipe = plan.recipe
    if router := recipe.decision.router:
        load_config(router)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    if torch.cuda.is_available() and runner.slurm is None:
        runner = replace(runner, workers=runner.workers or 1)
    runner.run([job for job in plan.jobs if not job.done], plan.work / "slurm")

    say("Scoring held-out posts with the exported files")
    draft = _assemble(plan)
    files, held_out, test = _stored_scores(plan, draft)
    policy = calibrate(draft.manifest.policy, recipe, held_out)
    manifest = draft.manifest.model_copy(update={"policy": policy, "provenance": _provenance(plan)})

    say("Measuring on the test authors")
    scored = _score_splits(plan, Bundle(draft.folder, manifest), test)
    manifest.measured = measure(plan.split.test, scored, recipe.data)
    (draft.folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    (draft.folder / CARD).write_text(model_card(manifest, recipe), "utf-8")
    audit: dict[str, Any] = {"recipe": recipe.model_dump(mode="json"), "files": files}
    if router:
        say(f"Asking the router, {router}")
        audit["attempts"] = _routed(plan, router, test, policy)
    (plan.work / AUDIT).write_text(json.dumps(audit), "utf-8")

    out.mkdir(parents=True, exist_ok=True)
    for old in (*out.glob("*.onnx"), *out.glob(WEIGHT_PARTS), *out.glob("*.tokenizer.json")):
        old.unlink()
    shutil.copytree(draft.folder, out, dirs_exist_ok=True)
    shutil.rmtree(draft.folder)
    return Bundle(out, manifest)


def _spec(member: MemberRecipe, files: Sequence[str], tokenizer: str) -> MemberSpec:
    shared = member.model_dump(
        include={"name", "kind", "window", "digest_words", "position_marker", "vector_layer"}
    )
    return MemberSpec(
        files=tuple(files), tokenizer=tokenizer, gives_timing=member.timing_weight > 0, **shared
    )


def job_member(job: Job) -> Member:
    return Member(_spec(job.member, [MODEL_FILE], TOKENIZER_FILE), job.folder)


def _assemble(plan: Plan) -> Bundle:
    folder = plan.work / "bundle"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    specs = []
    for member in plan.recipe.members:
        jobs, tokenizer = plan.jobs_of(member), f"{member.name}.tokenizer.json"
        shutil.copyfile(jobs[0].folder / TOKENIZER_FILE, folder / tokenizer)
        for job in jobs:
            shutil.copyfile(job.folder / MODEL_FILE, folder / f"{job.name}.onnx")
            for part in job.folder.glob(WEIGHT_PARTS):
                shutil.copyfile(part, folder / part.name)
        specs.append(_spec(member, [f"{job.name}.onnx" for job in jobs], tokenizer))
    manifest = Manifest(
        name=plan.recipe.name,
        members=tuple(specs),
        policy=unfitted_policy(plan.recipe),
        neutral_identity=plan.recipe.decision.neutral_identity,
        hashes={path.name: file_hash(path) for path in sorted(folder.iterdir())},
    )
    return Bundle(folder, manifest)


def _stored_scores(plan: Plan, draft: Bundle) -> tuple[dict[str, str], HeldOut, list[Scored]]:
    scorer, policy = Scorer(draft), draft.manifest.policy
    pool = [m for m in plan.recipe.members if m.gives_factors and m.folds > 1]

    def deployed(record: Record) -> Scored:
        return read_post(scorer, policy, record)

    parts = {
        "development": (plan.split.development, deployed),
        "test": (plan.split.test, deployed),
        "out_of_fold": (plan.split.train if pool else [], _out_of_fold_reader(plan, pool)),
    }
    files, scores = {}, {}
    members = draft.manifest.model_dump(include={"members", "hashes"})
    if draft.manifest.neutral_identity:
        members["neutral_identity"] = True
    roles = list(policy.level_weights), policy.taggers, list(policy.pool)
    for name, (records, read) in parts.items():
        readable = [record for record in records if not why_unreadable(record.post.text)]
        files[name] = (
            f"{name}-{fingerprint(members, roles, data_fingerprint(readable))}.scores.json"
        )
        scores[name] = cached_scores(plan.work / files[name], readable, read)
    return files, HeldOut(scores["development"], scores["out_of_fold"]), scores["test"]


def _out_of_fold_reader(plan: Plan, pool: Sequence[MemberRecipe]) -> Callable[[Record], Scored]:
    unseen_by: dict[tuple[str, str], list[int]] = {}
    for index, job in enumerate(plan.jobs):
        for record in job.held_out:
            unseen_by.setdefault((job.member.name, record.post.id), []).append(index)

    @cache
    def model(index: int) -> Member:
        return job_member(plan.jobs[index])

    def read(record: Record) -> Scored:
        post, factors = record.post, {}
        for member in pool:
            readings = [
                MemberView(model(i), post.text, post.position)
                for i in unseen_by[member.name, post.id]
            ]
            factors[member.name] = np.mean([reading.factors() for reading in readings], axis=0)
        return Scored(record, factors=factors)

    return read


def _score_splits(plan: Plan, bundle: Bundle, test: Sequence[Scored]) -> list[Record]:
    """Leaves the splits and the test answers as files that `trident compare` takes."""
    stored = {each.record.post.id: each for each in test}
    scored = []
    for record in plan.split.test:
        post = record.post
        if post.id in stored:
            prediction = final_check(post.text, stored[post.id].predict(bundle.manifest.policy))
        else:
            prediction = Prediction(error=why_unreadable(post.text))
        scored.append(Record(post, prediction=prediction, model=bundle.id))
    files = {
        "train": plan.split.train,
        "development": plan.split.development,
        "test": plan.split.test,
    }
    for name, records in (files | {"test-scored": scored}).items():
        write_records(records.copy, plan.work / f"{name}.jsonl")
    return scored


def _routed(plan: Plan, router: str, test: Sequence[Scored], policy: Policy) -> list[str]:
    """The test posts that the router calls attempts, among those that it would be asked about."""
    asked = [
        each.record
        for each in test
        if each.predict(policy).labels.level in (Level.IDEATION, Level.BEHAVIOR)
    ]
    path = plan.work / f"router-{fingerprint(router, data_fingerprint(asked))}.json"
    if not path.exists():
        judge = load_router(router if Path(router).is_dir() else download_model(router))
        path.write_text(json.dumps([record.post.id for record in asked if judge(record.post.text)]))
    return list(json.loads(path.read_bytes()))


def _provenance(plan: Plan) -> dict[str, Any]:
    split = plan.split
    sides = {"train": split.train, "development": split.development, "test": split.test}
    return {
        "built": now().date().isoformat(),
        "recipe": plan.recipe.with_paths(lambda path: Path(path.name)).model_dump(mode="json"),
        "posts": {name: len(side) for name, side in sides.items()},
        "data_fingerprint": data_fingerprint([r for side in sides.values() for r in side]),
        "jobs": {job.name: job.result() for job in plan.jobs},
        "versions": {"trident": __version__} | {name: version(name) for name in _LIBRARIES},
    }
