"""A project: its settings, and its posts with all that is known of each, as frozen values."""

import hmac
import json
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import Connection, Row, select
from sqlalchemy.dialects.sqlite import insert

from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import GOLD, Annotation, Post
from trident_core.domain.triage import Action
from trident_core.project import schema
from trident_core.project.database import Database
from trident_core.project.schema import factor_mask, moment

DRAFT, CONFIRMED, SKIPPED, CLEARED = "draft", "confirmed", "skipped", "cleared"
ADJUDICATED = "adjudicated"
CHUNK = 1_000
T = TypeVar("T")


def chunks(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class Case:
    """A post with one model's answer, each source's latest annotation and its actions."""

    key: int
    post: Post
    prediction: Prediction | None
    annotations: Mapping[str, Annotation]
    actions: tuple[Action, ...]

    @property
    def decisions(self) -> list[Annotation]:
        """The last adjudication and the reviews since, or else all reviews; severest first."""
        reviews = [
            a for source, a in self.annotations.items() if source != GOLD and a.status == CONFIRMED
        ]
        gold = self.annotations.get(GOLD)
        if gold and gold.time and gold.status == ADJUDICATED:
            reviews = [gold, *(each for each in reviews if each.time and each.time > gold.time)]
        return sorted(reviews, key=_severity, reverse=True)

    @property
    def decision(self) -> Annotation | None:
        """Until a difference is adjudicated, the higher level stands."""
        return next(iter(self.decisions), None)


def _severity(review: Annotation) -> tuple[int, float, str]:
    level = -1 if review.labels.level is None else review.labels.level
    return level, review.time.timestamp() if review.time else 0, review.rater


def annotation_of(row: Row[Any]) -> Annotation:
    """An adjudication carries the name of whoever made it; imported gold is called gold."""
    labels = Labels.from_json(json.loads(row.labels))
    rater = row.by if row.status == ADJUDICATED else row.source
    return Annotation(rater, labels, row.status, row.note, moment(row.time), row.blind, row.seconds)


def prediction_row(key: int, model: str, prediction: Prediction) -> dict[str, Any]:
    chances = prediction.probabilities
    return {
        "post": key,
        "model": model,
        "level": prediction.labels.level,
        "severe": prediction.severe_chance,
        "higher": 1 - chances[0] if chances else None,
        "factors": factor_mask(prediction.labels.factors),
        "body": compact(prediction.to_json()),
    }


class Project(Database):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __init__(self, path: Path, passphrase: str | None, create: bool = False) -> None:
        super().__init__(path, passphrase, create)
        try:
            if self.setting("secret") is None:
                self.set_setting("secret", secrets.token_hex(32))
        except BaseException:
            self.close()
            raise

    @cached_property
    def secret(self) -> bytes:
        """Keys the project's pseudonyms and its record of erasures."""
        return bytes.fromhex(self.setting("secret"))

    def digest(self, *parts: str) -> str:
        return hmac.digest(self.secret, "\0".join(parts).encode(), "sha256").hex()[:32]

    def setting(self, name: str, default: Any = None) -> Any:
        with self.reading() as db:
            value = db.scalar(select(schema.settings.c.value).where(schema.settings.c.name == name))
        return default if value is None else json.loads(value)

    def set_setting(self, name: str, value: Any) -> None:
        with self.writing() as db:
            db.execute(
                insert(schema.settings).prefix_with("OR REPLACE"),
                {"name": name, "value": compact(value)},
            )

    def save_predictions(self, model: str, scored: Mapping[int, Prediction]) -> None:
        rows = [prediction_row(key, model, prediction) for key, prediction in scored.items()]
        with self.writing() as db:
            db.execute(insert(schema.predictions).prefix_with("OR REPLACE"), rows)

    def keys_of(self, ids: Sequence[str]) -> list[int]:
        posts = schema.posts.c
        found: dict[str, int] = {}
        with self.reading() as db:
            for chunk in chunks(ids):
                found |= {
                    row.id: row.key
                    for row in db.execute(select(posts.id, posts.key).where(posts.id.in_(chunk)))
                }
        return [found[post] for post in ids if post in found]

    def posts(self, keys: Sequence[int]) -> dict[int, Post]:
        with self.reading() as db:
            return _posts(db, keys)

    def case(self, key: int, model: str | None) -> Case:
        return self.cases([key], model)[0]

    def cases(self, keys: Sequence[int], model: str | None) -> list[Case]:
        """In the order of `keys`. Ask for at most a few thousand at a time."""
        predicted, annotated, acted = schema.predictions.c, schema.annotations.c, schema.actions.c
        with self.reading() as db:
            posts = _posts(db, keys)
            query = select(predicted.post, predicted.body)
            bodies = db.execute(query.where(predicted.post.in_(keys), predicted.model == model))
            predictions = {key: Prediction.from_json(json.loads(body)) for key, body in bodies}
            annotations: dict[int, dict[str, Annotation]] = {key: {} for key in posts}
            for row in db.execute(
                select(schema.annotations).where(annotated.post.in_(keys), annotated.latest)
            ):
                if row.status != CLEARED:
                    annotations[row.post][row.source] = annotation_of(row)
            actions: dict[int, tuple[Action, ...]] = {}
            in_order = select(schema.actions).order_by(acted.time, acted.uid)
            for row in db.execute(in_order.where(acted.post.in_(keys))):
                due = None if row.due is None else moment(row.due)
                action = Action(
                    posts[row.post].id, row.kind, row.by, moment(row.time), row.owner, due, row.note
                )
                actions[row.post] = (*actions.get(row.post, ()), action)
        return [
            Case(key, posts[key], predictions.get(key), annotations[key], actions.get(key, ()))
            for key in keys
            if key in posts
        ]


def _posts(db: Connection, keys: Sequence[int]) -> dict[int, Post]:
    query = select(schema.posts, schema.texts.c.text, schema.texts.c.extra).join(schema.texts)
    return {
        key: Post(
            name, text, author, None if time is None else moment(time), position, json.loads(extra)
        )
        for key, name, author, time, position, text, extra in db.execute(
            query.where(schema.posts.c.key.in_(keys))
        )
    }
