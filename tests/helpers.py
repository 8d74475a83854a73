"""Invented posts, and short ways to write, read and review them."""

import json
from pathlib import Path

from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import Level
from trident_core.domain.followups import ActionKind, Outcome
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.placing import place_phrase
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions, Row
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import import_posts
from trident_core.project.store import Project
from trident_core.review.intents import Adjudicate, Confirm, RecordAction, SetLevel, SetTiming
from trident_core.review.session import ReviewSession

DEMO = asset_path("demo/posts.jsonl")
FORMAT_1, FORMAT_1_PASSPHRASE = Path(__file__).parent / "fixtures/format-1", "format one"
PASSPHRASE = "correct horse's café"
POSTS = [
    {"id": "calm", "author": "ash", "text": "The garden needs water and the zucchini is late."},
    {
        "id": "wish",
        "author": "ash",
        "text": "I am so lonely, nobody ever calls me. I wish I was dead.",
    },
    {"id": "past", "author": "bay", "text": "Last winter I tried to kill myself. Therapy helps."},
    {
        "id": "spanish",
        "author": "cob",
        "text": "Hoy no quiero hablar con nadie, estoy muy cansada.",
    },
]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def read(path, **options):
    return list(Input.of_file(path, ReadOptions(**options)).records())


def add(project, rows, **options):
    source = Input("rows", lambda _: (Row(f"row {n}", row) for n, row in enumerate(rows, 1)))
    return import_posts(project, source, "tester", **options)


def labels(level, text="", phrase="", factors=()):
    return Labels(Level[level.upper()], place_phrase(text, phrase), tuple(factors))


def _perform(project, key, who, *intents):
    session = ReviewSession(project, who)
    assert all(session.perform(key, intent) for intent in intents)
    return session


def decide(project, key, who, level, timing=None):
    timed = [] if timing is None else [SetTiming(timing)]
    return _perform(project, key, who, SetLevel(Level[level.upper()]), *timed, Confirm(True))


def rule(project, key, level):
    return _perform(project, key, "Lead", Adjudicate(labels(level), "reread", may_lower=True))


def act(project, key, who, kind, note="", due=None):
    return _perform(
        project, key, who, RecordAction(ActionKind(kind), who, due, note, Outcome.OTHER)
    )


def suggest(project, key, level, timing=None):
    """Stores an answer as if from the project's model, which is sure of it."""
    given = Labels(Level[level.upper()], (), (), timing=timing)
    chances = tuple(float(each is given.level) for each in Level)
    project.change_settings(model="sure")
    project.save_predictions("sure", {key: Prediction(given, chances)})


def copy_of(project, name):
    project.back_up(project.path.with_name(name))
    return Project(project.path.with_name(name), None)


def exported(project, by="Lead"):
    path = project.path.with_name("exported.jsonl")
    export(project, ExportRequest(path), by)
    return {row["id"]: row for row in read_lines(path)}
