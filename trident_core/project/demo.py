"""The demo project. Its posts, colleagues and labels are all invented; its scores are real."""

import json
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import Level
from trident_core.domain.files import replacing
from trident_core.domain.labels import Labels
from trident_core.domain.posts import GOLD, Annotation, now
from trident_core.domain.triage import Action
from trident_core.exchange.reading import Source
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.project.annotations import save_review
from trident_core.project.followup import record_action
from trident_core.project.importing import import_posts
from trident_core.project.store import Project

DEMO_REVIEWER = "Demo reviewer"


def build_demo(path: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    if path.exists():
        Project(path, None).close()  # refuses if another window has it open
    with replacing(path) as draft:
        draft.unlink()
        with Project(draft, None, create=True) as project:
            _fill(project, progress)


def _fill(project: Project, progress: Callable[[int, int], None]) -> None:
    source = Source.of_file(asset_path("demo/posts.jsonl"))
    import_posts(project, source, DEMO_REVIEWER)
    posts = [record.post for record in source.records()]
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
    for name, value in (("model", scorer.id), *team["site"].items()):
        project.set_setting(name, value)
    for review in team["reviews"]:
        key = keys[review["post"]]
        gold = project.case(key, None).annotations[GOLD].labels
        level = Level[review["level"].upper()] if "level" in review else gold.level
        labels = Labels(level, gold.evidence if level else (), gold.factors, gold.factor_evidence)
        annotation = Annotation(
            review["by"],
            labels,
            note=review.get("note", ""),
            blind=review["blind"],
            seconds=review["seconds"],
        )
        save_review(project, key, annotation, scored[key].labels.level)
    for each in team["actions"]:
        due = now() + timedelta(hours=each["due_in_hours"]) if "due_in_hours" in each else None
        action = Action(
            each["post"],
            each["kind"],
            each["by"],
            now() - timedelta(hours=20),
            each["owner"],
            due,
            each["note"],
        )
        record_action(project, keys[each["post"]], action)
