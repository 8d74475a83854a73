"""The demo project. Its posts, colleagues and labels are all invented; its scores are real."""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from trident_core.domain.annotations import Annotation
from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import Level, timing_to_fit
from trident_core.domain.files import replacing
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.posts import now
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.project.annotations import append
from trident_core.project.importing import import_posts
from trident_core.project.store import Project

DEMO_REVIEWER = "Demo reviewer"


def build_demo(path: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    if path.exists():
        Project(path, None).close()  # refuses if another window has it open
    with replacing(path, is_project=True) as draft:
        draft.unlink()
        with Project(draft, None, create=True) as project:
            _fill(project, progress)


def _fill(project: Project, progress: Callable[[int, int], None]) -> None:
    source = Input.of_file(asset_path("demo/posts.jsonl"))
    import_posts(project, source, DEMO_REVIEWER)
    posts = [record.post for record in source.records()]
    gold_of = {record.post.id: record.labels for record in source.records()}
    keys = dict(
        zip((post.id for post in posts), project.keys_of([p.id for p in posts]), strict=True)
    )
    scorer, scored = Scorer(open_bundle()), {}
    for record in scorer.score_all(posts):
        assert record.prediction is not None
        scored[keys[record.post.id]] = record.prediction
        progress(len(scored), len(posts))
    project.save_predictions(scorer.id, scored)

    team = json.loads(asset_path("demo/team.json").read_bytes())
    project.change_settings(model=scorer.id, **team["site"])
    for review in team["reviews"]:
        key = keys[review["post"]]
        gold = gold_of[review["post"]]
        level = Level[review["level"].upper()] if "level" in review else gold.level
        timing = timing_to_fit(level, gold.timing)
        labels = replace(gold, level=level, evidence=gold.evidence if level else (), timing=timing)
        annotation = Annotation(
            review["by"],
            labels,
            note=review.get("note", ""),
            blind=review["blind"],
            seconds=review["seconds"],
            suggested=scored[key].labels.level,
        )
        append(project, key, annotation, "confirmed")
    for each in team["actions"]:
        due = now() + timedelta(hours=each["due_in_hours"]) if "due_in_hours" in each else None
        action = Action(
            ActionKind(each["kind"]),
            each["by"],
            now() - timedelta(hours=20),
            each["owner"],
            due,
            each["note"],
        )
        key = keys[each["post"]]
        seen = frozenset(earlier.uid for earlier in project.case(key).actions)
        append(project, key, replace(action, seen=seen), action.kind)
