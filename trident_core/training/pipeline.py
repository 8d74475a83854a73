"""From a recipe and labelled posts to a measured bundle."""

import json
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import onnxruntime

from trident_core import __version__
from trident_core.batch.runners import Runner
from trident_core.decision.policy import Policy
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError, TridentError
from trident_core.domain.fingerprints import write_fingerprints
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Record, now
from trident_core.exchange.inputs import Input
from trident_core.exchange.writing import write_records
from trident_core.inference.bundle import CARD, MANIFEST, Bundle, Manifest, file_hash
from trident_core.inference.scorer import final_check
from trident_core.inference.screening import why_unreadable
from trident_core.training.ablation import AUDIT
from trident_core.training.calibration import HeldOut, calibrate, unfitted_policy
from trident_core.training.card import model_card
from trident_core.training.encoders import fetch_weights
from trident_core.training.export import MODEL_FILE, WEIGHT_PARTS
from trident_core.training.fitting import TOKENIZER_FILE
from trident_core.training.held_out import DRAFT, gather
from trident_core.training.jobs import data_fingerprint, member_spec
from trident_core.training.measuring import measure
from trident_core.training.plan import Plan, Say, make_plan
from trident_core.training.recipe import Recipe
from trident_core.training.room import fitted_runner
from trident_core.training.routed import RoutingJob, routed_attempts
from trident_core.training.stored import Scored, save_scores

_LIBRARIES = ("torch", "transformers", "tokenizers", "onnx", "numpy")


def train(
    recipe: Recipe, data: Sequence[Input], out: Path, work: Path, runner: Runner, say: Say
) -> Bundle:
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not a bundle. Choose a new or empty folder.")
    if work.resolve().is_relative_to(out.resolve()):
        raise InputError("The work folder holds posts, so it cannot be inside the bundle.")
    runner.check()
    plan = make_plan(recipe, data, work, runner, say)
    if plan.obstacles:
        raise InputError(" ".join(["Training cannot start.", *plan.obstacles]))
    recipe, needs, logs = plan.recipe, plan.needs, plan.work / "slurm"
    to_train = [job for job in plan.jobs if not job.done]
    for encoder in sorted({job.member.encoder for job in to_train}):
        fetch_weights(encoder)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    fitted_runner(runner, needs.training).run(to_train, logs, needs.training)

    say("Scoring held-out posts with the exported files")
    draft = _assemble(plan)
    to_score = [job for job in plan.scoring if job.posts_left]
    fitted_runner(runner, needs.scoring).run(to_score, logs, needs.scoring)
    split = plan.split
    sides = {"development": split.development, "test": split.test, "out_of_fold": split.train}
    scores = {side: gather(plan.scoring, side, records) for side, records in sides.items()}
    held_out = HeldOut(scores["development"], scores["out_of_fold"])
    policy = calibrate(draft.manifest.policy, recipe, held_out)
    manifest = draft.manifest.model_copy(update={"policy": policy, "provenance": _provenance(plan)})

    say("Measuring on the test authors")
    scored = _score_splits(plan, Bundle(draft.folder, manifest), scores["test"])
    manifest.measured = measure(split.test, scored, recipe.data)
    (draft.folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    (draft.folder / CARD).write_text(model_card(manifest, recipe), "utf-8")
    fitted_on = (record.post for record in (*split.train, *split.development))
    if public := [post.text for post in fitted_on if post.data_set in recipe.data.public]:
        write_fingerprints(draft.folder, public)
    files = {side: f"{side}.scores.json" for side in scores}
    for side, name in files.items():
        save_scores(plan.work / name, scores[side])
    audit: dict[str, Any] = {"recipe": recipe.model_dump(mode="json"), "files": files}
    (plan.work / AUDIT).write_text(json.dumps(audit), "utf-8")
    _publish(draft.folder, out)

    if router := recipe.decision.router:
        say(f"The bundle is in {out}. Asking the router, {router}")
        try:
            job = _routing_job(router, scores["test"], policy, plan.work)
            audit["attempts"] = routed_attempts(job, runner, logs)
            (plan.work / AUDIT).write_text(json.dumps(audit), "utf-8")
        except TridentError as error:
            say(f"{error} The bundle is whole, but its ablation will have no routing row.")
    return Bundle(out, manifest)


def _assemble(plan: Plan) -> Bundle:
    folder = plan.work / DRAFT
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    specs = []
    for member in plan.recipe.members:
        jobs = plan.jobs_of(member)
        spec = member_spec(jobs)
        shutil.copyfile(jobs[0].folder / TOKENIZER_FILE, folder / spec.tokenizer)
        for job, name in zip(jobs, spec.files, strict=True):
            shutil.copyfile(job.folder / MODEL_FILE, folder / name)
            for part in job.folder.glob(WEIGHT_PARTS):
                shutil.copyfile(part, folder / part.name)
        specs.append(spec)
    manifest = Manifest(
        name=plan.recipe.name,
        members=tuple(specs),
        policy=unfitted_policy(plan.recipe),
        neutral_identity=plan.recipe.decision.neutral_identity,
        hashes={path.name: file_hash(path) for path in sorted(folder.iterdir())},
    )
    return Bundle(folder, manifest)


def _publish(draft: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for old in (*out.glob("*.onnx"), *out.glob(WEIGHT_PARTS), *out.glob("*.tokenizer.json")):
        old.unlink()
    # The manifest goes first, so that a rerun takes a half-filled folder for a bundle.
    for path in sorted(draft.iterdir(), key=lambda path: path.name != MANIFEST):
        shutil.move(path, out / path.name)
    draft.rmdir()


def _score_splits(plan: Plan, bundle: Bundle, test: Sequence[Scored]) -> list[Record]:
    """Leaves the splits and the test answers as files that `trident compare` takes."""
    stored = {each.record.post.id: each for each in test}
    scored = []
    for record in plan.split.test:
        post = record.post
        if post.id in stored:
            prediction = final_check(post, stored[post.id].predict(bundle.manifest.policy))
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


def _routing_job(router: str, test: Sequence[Scored], policy: Policy, work: Path) -> RoutingJob:
    """Scoring would ask the router only about these posts."""
    raisable = (Level.IDEATION, Level.BEHAVIOR)
    asked = [each.record.post for each in test if each.predict(policy).labels.level in raisable]
    return RoutingJob(router, asked, work)


def _provenance(plan: Plan) -> dict[str, Any]:
    split = plan.split
    sides = {"train": split.train, "development": split.development, "test": split.test}
    return {
        "built": now().date().isoformat(),
        "recipe": plan.recipe.with_paths(lambda path: Path(path.name)).model_dump(mode="json"),
        "posts": {name: len(side) for name, side in sides.items()},
        "data_fingerprint": data_fingerprint([r for side in sides.values() for r in side]),
        "jobs": {job.name: job.result() for job in plan.jobs},
        # onnxruntime is installed under another name where it is built for a GPU.
        "versions": {"trident": __version__, "onnxruntime": onnxruntime.__version__}
        | {name: version(name) for name in _LIBRARIES},
    }
