"""The demo project. Its posts, colleagues and labels are all invented; its scores are real."""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import insert, update

from trident_core.domain.annotations import Annotation, in_round
from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import Level, timing_to_fit
from trident_core.domain.files import replacing
from trident_core.domain.followups import Action, ActionKind, Outcome
from trident_core.domain.history import new_uid
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record, iso, now
from trident_core.domain.site_codebook import load_codebook
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import Row
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.project.annotations import Step, append
from trident_core.project.codebooks import change_codebook
from trident_core.project.importing import import_posts
from trident_core.project.lessons import Role
from trident_core.project.settings import Message
from trident_core.project.storage import schema
from trident_core.project.store import Project

DEMO_REVIEWER = "Demo reviewer"


def build_demo(path: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    if path.exists():
        Project(path, None).close()  # refuses if another window has it open
    with replacing(path, is_project=True) as draft:
        draft.unlink()
        with Project(draft, None, create=True) as project:
            _fill(project, progress)


def _import_three_days(project: Project) -> list[Record]:
    """The posts are moved in time, so that the last came tonight. Returns their records."""
    at = now()
    rows = [json.loads(line) for line in asset_path("demo/posts.jsonl").read_bytes().splitlines()]
    shift = at - timedelta(hours=2) - datetime.fromisoformat(rows[-1]["time"])
    rows = [row | {"time": iso(datetime.fromisoformat(row["time"]) + shift)} for row in rows]
    for line in asset_path("demo/tonight.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        rows.append(row | {"time": iso(at - timedelta(hours=row.pop("hours_ago")))})
    files = {
        ("archive", 26): rows[:35],
        ("yesterday", 22): rows[35:39],
        ("tonight", 0.2): rows[39:],
    }
    records: list[Record] = []
    for (name, hours_ago), part in files.items():
        cells = [Row(row["id"], row) for row in part]
        source = Input(f"{name}.jsonl", partial(lambda cells, _: iter(cells), cells))
        import_posts(project, source, DEMO_REVIEWER)
        records += source.records()
        with project.writing() as db:
            then = schema.stamp(at - timedelta(hours=hours_ago))
            for table in (schema.imports, schema.annotations):
                db.execute(update(table).where(table.c.time >= schema.stamp(at)).values(time=then))
    project.change_settings(reviewers={DEMO_REVIEWER: len(files) - 1})
    return records


def _fill(project: Project, progress: Callable[[int, int], None]) -> None:
    records = _import_three_days(project)
    posts = [record.post for record in records]
    gold_of = {record.post.id: record.labels for record in records}
    keys = dict(zip(gold_of, project.keys_of(list(gold_of)), strict=True))
    scorer, scored = Scorer(open_bundle()), {}
    for record in scorer.score_all(posts):
        assert record.prediction is not None
        scored[keys[record.post.id]] = record.prediction
        progress(len(scored), len(posts))
    project.save_predictions(scorer.id, scored)

    team = json.loads(asset_path("demo/team.json").read_bytes())
    message = Message(time=now() - timedelta(hours=19), **team["message"])
    project.change_settings(model=scorer.id, message=message, **team["site"])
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
            time=now() - timedelta(hours=21),
            blind=review["blind"],
            seconds=review["seconds"],
            suggested=scored[key].labels.level,
        )
        append(project, Step(key, annotation, "confirmed"))
    for each in team["actions"]:
        due = now() + timedelta(hours=each["due_in_hours"]) if "due_in_hours" in each else None
        action = Action(
            ActionKind(each["kind"]),
            each["by"],
            now() - timedelta(hours=20),
            each["owner"],
            due,
            each["note"],
            outcome=None if due else Outcome.SUPPORTED,
        )
        key = keys[each["post"]]
        seen = frozenset(earlier.uid for earlier in project.case(key).actions)
        append(project, Step(key, replace(action, seen=seen), action.kind))
    _run_a_round(project, keys, gold_of, team["round"])


def _run_a_round(
    project: Project, keys: dict[str, int], gold_of: dict[str, Labels], plan: dict[str, Any]
) -> None:
    """Three raters label a saved set under the site's own codebook, and one has a question."""
    change_codebook(project, load_codebook(asset_path("demo/codebook.toml")), DEMO_REVIEWER)
    dealt, back = (schema.stamp(now() - timedelta(hours=hours)) for hours in (50, 24))
    with project.writing() as db:
        for kind, name, about in plan["groups"]:
            group = db.execute(
                insert(schema.groups).values(kind=kind, name=name, about=about)
            ).lastrowid
            db.execute(
                insert(schema.members),
                [{"group": group, "post": keys[post], "role": Role.TASK} for post in plan["posts"]],
            )
        sources = {in_round(rater, name): said for rater, said in plan["raters"].items()}
        packet = {"posts": len(plan["posts"]), "dealt": dealt, "back": back}
        db.execute(
            insert(schema.packets), [packet | {"uid": new_uid(), "rater": each} for each in sources]
        )
    steps = []
    for pace, (source, said) in enumerate(sources.items(), 2):
        for post, asks in plan["posts"].items():
            own = said.get(post, {})
            labels = Labels.from_json(
                gold_of[post].to_json()
                | {"scales": {"Asks for help": asks}}
                | own.get("labels", {})
            )
            labels = replace(
                labels, factors=(*(labels.factors or ()), *own.get("more factors", ()))
            )
            annotation = Annotation(
                source,
                labels,
                note=own.get("question", ""),
                time=schema.moment(back) - timedelta(hours=pace),
                blind=True,
                seconds=14 * pace,
                codebook=project.codebook.version,
                unsure="question" in own,
            )
            steps.append(Step(keys[post], annotation))
    append(project, *steps)
