"""A project: its settings, and its posts with all that is known of each, as frozen values."""

import hmac
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic_core import from_json
from sqlalchemy import BindParameter, Connection, Row, bindparam, select
from sqlalchemy.dialects.sqlite import insert

from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import GOLD, Annotation, Post
from trident_core.domain.priority import priority_of, soonness
from trident_core.domain.triage import Action
from trident_core.exchange.native import to_json
from trident_core.project import schema
from trident_core.project.database import Database
from trident_core.project.schema import factor_mask, moment

DRAFT, CONFIRMED, SKIPPED, CLEARED = "draft", "confirmed", "skipped", "cleared"
ADJUDICATED = "adjudicated"
CHUNK = 1_000
T = TypeVar("T")

# Built once, because building a statement takes longer than running it for one post.
_KEYS: BindParameter[list[int]] = bindparam("keys", expanding=True)
_predicted, _annotated, _acted = schema.predictions.c, schema.annotations.c, schema.actions.c
_POSTS = (
    select(schema.posts, schema.texts.c.text, schema.texts.c.extra)
    .join(schema.texts)
    .where(schema.posts.c.key.in_(_KEYS))
)
_PREDICTIONS = select(_predicted.post, _predicted.body).where(
    _predicted.post.in_(_KEYS), _predicted.model == bindparam("model")
)
_ANNOTATIONS = select(schema.annotations).where(
    _annotated.post.in_(_KEYS), _annotated.latest, _annotated.status != CLEARED
)
_ACTIONS = select(schema.actions).where(_acted.post.in_(_KEYS)).order_by(_acted.time, _acted.uid)


def chunks(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


@dataclass(frozen=True, slots=True)
class Case:
    """A post with one model's answer, each source's latest annotation and its actions."""

    key: int
    post: Post
    prediction: Prediction | None
    annotations: Mapping[str, Annotation]
    actions: tuple[Action, ...]

    @property
    def adjudication(self) -> Annotation | None:
        gold = self.annotations.get(GOLD)
        return gold if gold and gold.status == ADJUDICATED else None

    @property
    def decisions(self) -> list[Annotation]:
        """The last adjudication and the reviews since, or else all reviews; severest first."""
        reviews = [
            a for source, a in self.annotations.items() if source != GOLD and a.status == CONFIRMED
        ]
        if (gold := self.adjudication) and gold.time:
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
    labels, status = Labels.from_json(from_json(row.labels)), row.status
    rater = row.by if status == ADJUDICATED else row.source
    return Annotation(rater, labels, status, row.note, moment(row.time), row.blind, row.seconds)


def prediction_row(key: int, model: str, prediction: Prediction) -> dict[str, Any]:
    chances = prediction.probabilities
    return {
        "post": key,
        "model": model,
        "level": prediction.labels.level,
        "timing": prediction.labels.timing,
        "priority": priority_of(prediction),
        "soonness": soonness(prediction.labels.timing, prediction.timing_probabilities),
        "severe": prediction.severe_chance,
        "higher": 1 - chances[0] if chances else None,
        "factors": factor_mask(prediction.labels.factors),
        "body": to_json(prediction.to_json()),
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
        return default if value is None else from_json(value)

    def set_setting(self, name: str, value: Any) -> None:
        with self.writing() as db:
            db.execute(
                insert(schema.settings).prefix_with("OR REPLACE"),
                {"name": name, "value": to_json(value)},
            )

    def is_blind(self, reviewer: str) -> bool:
        return bool(self.setting(f"blind {reviewer}"))

    def set_blind(self, reviewer: str, blind: bool) -> None:
        self.set_setting(f"blind {reviewer}", blind)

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
        wanted = {"keys": list(keys)}
        with self.reading() as db:
            posts = _posts(db, keys)
            bodies = db.execute(_PREDICTIONS, wanted | {"model": model}).all()
            predictions = {key: Prediction.from_json(from_json(body)) for key, body in bodies}
            annotations: dict[int, dict[str, Annotation]] = {key: {} for key in posts}
            for row in db.execute(_ANNOTATIONS, wanted).all():
                annotations[row.post][row.source] = annotation_of(row)
            actions: dict[int, tuple[Action, ...]] = {}
            for row in db.execute(_ACTIONS, wanted):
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
    return {
        key: Post(
            name, text, author, None if time is None else moment(time), position, from_json(extra)
        )
        for key, name, author, time, position, text, extra in db.execute(
            _POSTS, {"keys": list(keys)}
        ).all()
    }
