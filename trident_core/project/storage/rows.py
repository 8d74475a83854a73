"""Between the domain's values and the rows that hold them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from pydantic_core import from_json
from sqlalchemy import BindParameter, Connection, Row, bindparam, select

from trident_core.domain.annotations import Annotation, Status
from trident_core.domain.codebook import Codebook, Level
from trident_core.domain.followups import Action, ActionKind, Outcome
from trident_core.domain.history import Edit
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Post, now
from trident_core.domain.priority import severity_of, timing_terms
from trident_core.exchange.native import to_json
from trident_core.project.storage import schema
from trident_core.project.storage.schema import moment, stamp

CHUNK = 1_000
T = TypeVar("T")

# Built once, because building a statement takes longer than running it for one post.
_KEYS: BindParameter[list[int]] = bindparam("keys", expanding=True)
_predicted = schema.predictions.c
_POSTS = (
    select(schema.posts, schema.texts.c.text, schema.texts.c.extra)
    .join(schema.texts)
    .where(schema.posts.c.key.in_(_KEYS))
)
_PREDICTIONS = select(_predicted.post, _predicted.body).where(
    _predicted.post.in_(_KEYS), _predicted.model == bindparam("model")
)
_ANNOTATIONS, _ACTIONS = (
    select(table).where(table.c.post.in_(_KEYS)).order_by(table.c.time, table.c.uid)
    for table in (schema.annotations, schema.actions)
)


def chunks(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def join_uids(uids: Iterable[str]) -> str:
    return " ".join(sorted(uids))


def _links_row(key: int, edit: Edit) -> dict[str, Any]:
    seen, undoes = join_uids(edit.seen), join_uids(edit.undoes)
    return {"post": key, "uid": edit.uid, "seen": seen, "undoes": undoes}


def _links_of(row: Row[Any]) -> dict[str, Any]:
    seen, undoes = frozenset(row.seen.split()), frozenset(row.undoes.split())
    return {"uid": row.uid, "seen": seen, "undoes": undoes}


def annotation_row(key: int, annotation: Annotation) -> dict[str, Any]:
    return _links_row(key, annotation) | {
        "source": annotation.source,
        "by": annotation.rater,
        "status": annotation.status.value,
        "time": stamp(annotation.time or now()),
        "level": annotation.labels.level,
        "blind": annotation.blind,
        "imported": annotation.imported,
        "seconds": annotation.seconds,
        "suggested": annotation.suggested,
        "restates": annotation.restates,
        "codebook": annotation.codebook,
        "touched": " ".join(sorted(annotation.touched)),
        "unsure": annotation.unsure,
        "note": annotation.note,
        "labels": to_json(annotation.labels.to_json()),
    }


def annotation_of(row: Row[Any], with_sentences: bool = True) -> Annotation:
    """The factors' sentences are most of the work, and no score reads them."""
    status, labels = Status(row.status), from_json(row.labels)
    if not with_sentences:
        labels.pop("factor_evidence", None)
    return Annotation(
        row.by if status is Status.ADJUDICATED else row.source,
        Labels.from_json(labels),
        status,
        row.note,
        moment(row.time),
        row.blind,
        row.seconds,
        row.restates,
        row.imported,
        None if row.suggested is None else Level(row.suggested),
        row.codebook,
        frozenset(row.touched.split()),
        row.unsure,
        **_links_of(row),
    )


def action_row(key: int, action: Action) -> dict[str, Any]:
    return _links_row(key, action) | {
        "kind": action.kind.value,
        "by": action.by,
        "time": stamp(action.time),
        "owner": action.owner,
        "due": action.due and stamp(action.due),
        "note": action.note,
        "level": action.level,
        "urgent": action.urgent,
        "outcome": action.outcome,
    }


def _action_of(row: Row[Any]) -> Action:
    kind, due = ActionKind(row.kind), None if row.due is None else moment(row.due)
    level = None if row.level is None else Level(row.level)
    return Action(
        kind,
        row.by,
        moment(row.time),
        row.owner,
        due,
        row.note,
        level,
        row.urgent,
        row.outcome and Outcome(row.outcome),
        **_links_of(row),
    )


def prediction_numbers(prediction: Prediction, codebook: Codebook) -> dict[str, Any]:
    """All that the queue needs of a prediction."""
    labels, chances = prediction.labels, prediction.probabilities
    return {
        "level": labels.level,
        "timing": labels.timing,
        "higher": 1 - chances[0] if chances else None,
        "severity": severity_of(prediction),
        **timing_terms(labels.timing, prediction.timing_probabilities)._asdict(),
        "failed": prediction.failed,
        "textless": prediction.textless,
        "factors": codebook.factor_mask(labels.factors),
    }


def prediction_row(
    key: int, model: str, prediction: Prediction, codebook: Codebook
) -> dict[str, Any]:
    body = to_json(prediction.to_json())
    return {"post": key, "model": model, "body": body} | prediction_numbers(prediction, codebook)


def prediction_of(body: str) -> Prediction:
    return Prediction.from_json(from_json(body))


def load_keys(db: Connection, ids: Sequence[str]) -> dict[str, int]:
    posts = schema.posts.c
    queries = (select(posts.id, posts.key).where(posts.id.in_(chunk)) for chunk in chunks(ids))
    return {name: key for query in queries for name, key in db.execute(query)}


def load_posts(db: Connection, keys: Sequence[int]) -> dict[int, Post]:
    return {
        key: Post(
            name, text, author, None if time is None else moment(time), position, from_json(extra)
        )
        for key, name, author, time, position, _, text, extra in db.execute(
            _POSTS, {"keys": list(keys)}
        ).all()
    }


def load_predictions(
    db: Connection, keys: Sequence[int], model: str | None
) -> dict[int, Prediction]:
    found = db.execute(_PREDICTIONS, {"keys": list(keys), "model": model}).all()
    return {key: prediction_of(body) for key, body in found}


def load_annotations(db: Connection, keys: Sequence[int]) -> dict[int, list[Annotation]]:
    found: dict[int, list[Annotation]] = {key: [] for key in keys}
    for row in db.execute(_ANNOTATIONS, {"keys": list(keys)}).all():
        found[row.post].append(annotation_of(row))
    return found


def load_actions(db: Connection, keys: Sequence[int]) -> dict[int, list[Action]]:
    found: dict[int, list[Action]] = {key: [] for key in keys}
    for row in db.execute(_ACTIONS, {"keys": list(keys)}).all():
        found[row.post].append(_action_of(row))
    return found
