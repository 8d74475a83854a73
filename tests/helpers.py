"""Invented posts, and short ways to write and read them."""

import json

from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import Level
from trident_core.domain.labels import Labels
from trident_core.domain.placing import place_phrase
from trident_core.exchange.reading import Source
from trident_core.exchange.rows import ReadOptions, Row
from trident_core.project.importing import import_posts

DEMO = asset_path("demo/posts.jsonl")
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
    return list(Source.of_file(path, ReadOptions(**options)).records())


def add(project, rows, **options):
    source = Source("rows", lambda _: (Row(f"row {n}", row) for n, row in enumerate(rows, 1)))
    return import_posts(project, source, "tester", **options)


def labels(level, text="", phrase="", factors=()):
    return Labels(Level[level.upper()], place_phrase(text, phrase), tuple(factors))
