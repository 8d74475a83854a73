"""Appends reviews and adjudications. Nothing here overwrites or deletes."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels
from trident_core.domain.posts import GOLD, MODEL, Annotation, now
from trident_core.exchange.native import to_json
from trident_core.project import audit
from trident_core.project.schema import annotations, factor_mask, moment, posts, stamp
from trident_core.project.store import (
    ADJUDICATED,
    CONFIRMED,
    Project,
    annotation_of,
    chunks,
)

_c = annotations.c
_LATEST = select(_c.uid, _c.source, _c.time, _c.status).where(
    _c.post == bindparam("key"), _c.latest
)
_SET_FLAGS = update(annotations).where(_c.uid == bindparam("which"))


def check_rater_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise InputError("A reviewer needs a name.")
    if name.casefold().split("@")[0].split(":")[0] in (GOLD, MODEL):
        raise InputError(f"“{name}” is kept for gold labels or the model. Choose another name.")
    return name


def annotation_row(
    key: int, source: str, annotation: Annotation, time: int, **more: Any
) -> dict[str, Any]:
    return {
        "uid": more.pop("uid", None) or audit.new_uid(),
        "post": key,
        "source": source,
        "parent": None,
        "head": True,
        "latest": True,
        "status": annotation.status,
        "time": time,
        "level": annotation.labels.level,
        "timing": annotation.labels.timing,
        "factors": factor_mask(annotation.labels.factors),
        "blind": annotation.blind,
        "imported": False,
        "seconds": annotation.seconds,
        "suggested": None,
        "by": annotation.rater,
        "settles": None,
        "note": annotation.note,
        "labels": to_json(annotation.labels.to_json()),
        **more,
    }


def mark_heads(db: Connection, keys: Iterable[int]) -> None:
    """Derives `head` and `latest` from the rows alone, so the order of merges cannot matter."""
    query = select(_c.post, _c.source, _c.uid, _c.parent, _c.head, _c.latest)
    query = query.order_by(_c.post, _c.source, _c.time, _c.uid)
    for chunk in chunks(keys):
        changes = []
        found = db.execute(query.where(_c.post.in_(chunk))).all()
        for _, group in groupby(found, key=lambda row: row[:2]):
            rows = list(group)
            followed = {row.parent for row in rows}
            heads = [row.uid for row in rows if row.uid not in followed]
            for row in rows:
                flags = {"head": row.uid in heads, "latest": row.uid == heads[-1]}
                if (row.head, row.latest) != tuple(flags.values()):
                    changes.append({"which": row.uid, **flags})
        if changes:
            db.execute(_SET_FLAGS, changes)


def _append(
    db: Connection, key: int, source: str, annotation: Annotation, **more: Any
) -> Annotation:
    earlier = db.execute(_LATEST, {"key": key}).all()
    parent = next((row.uid for row in earlier if row.source == source), None)
    # A clock set back must not put an edit before what it follows.
    time = max([stamp(now()), *(row.time + 1 for row in earlier)])
    db.execute(
        insert(annotations), annotation_row(key, source, annotation, time, parent=parent, **more)
    )
    if parent:
        db.execute(_SET_FLAGS, {"which": parent, "head": False, "latest": False})
    return replace(annotation, time=moment(time))


def save_review(
    project: Project, key: int, review: Annotation, suggested: Level | None = None
) -> Annotation:
    """`suggested` is the model's level at the time, whether or not it was shown."""
    with project.writing() as db:
        before = {row.source: row.status for row in db.execute(_LATEST, {"key": key})}.get(
            review.rater
        )
        if CONFIRMED in (before, review.status):
            change = (
                "withdrawn"
                if review.status != CONFIRMED
                else "amended"
                if before == CONFIRMED
                else "confirmed"
            )
            audit.record(db, review.rater, "decision", change, key)
        return _append(db, key, review.rater, review, suggested=suggested)


def adjudicate(project: Project, key: int, labels: Labels, reason: str, by: str) -> None:
    """Makes a new gold version, and settles the reviews that the post has now."""
    if not reason.strip():
        raise InputError("An adjudication needs a reason.")
    if labels.level is None:
        raise InputError("An adjudication needs a level.")
    with project.writing() as db:
        seen = db.scalars(select(_c.uid).where(_c.post == key, _c.head)).all()
        _append(
            db,
            key,
            GOLD,
            Annotation(by, labels, ADJUDICATED, reason),
            settles=to_json(sorted(seen)),
        )
        audit.record(db, by, "decision", "adjudicated", key)


def history(project: Project, key: int) -> list[tuple[str, Annotation]]:
    """Every annotation that the post has had, oldest first, with its source."""
    with project.reading() as db:
        rows = db.execute(select(annotations).where(_c.post == key).order_by(_c.time, _c.uid))
        return [(row.source, annotation_of(row)) for row in rows]


_DECIDED = _c.head, (_c.status == ADJUDICATED) | ((_c.status == CONFIRMED) & (_c.source != GOLD))


def standing_decisions(project: Project, key: int) -> list[Annotation]:
    """The decisions that nothing has followed, including one rater's from two machines."""
    with project.reading() as db:
        query = select(annotations).where(_c.post == key, *_DECIDED).order_by(_c.time, _c.uid)
        return list(map(annotation_of, db.execute(query)))


def _unsettled(rows: Sequence[Row[Any]]) -> bool:
    settled = {uid for row in rows for uid in json.loads(row.settles or "[]")}
    first, *rest = [annotation_of(row).labels for row in rows if row.uid not in settled]
    return not all(map(first.same_decision, rest))


def conflicts(project: Project) -> list[str]:
    """The ids of posts with differing decisions that no adjudication has seen, widest first."""
    several = select(_c.post).where(*_DECIDED).group_by(_c.post).having(func.count() > 1)
    query = select(annotations, posts.c.id).join(posts).where(_c.post.in_(several), *_DECIDED)
    with project.reading() as db:
        by_post = groupby(db.execute(query.order_by(posts.c.id)), key=lambda row: str(row.id))
        decisions = {post: list(rows) for post, rows in by_post}
    levels = {
        post: [row.level or 0 for row in rows]
        for post, rows in decisions.items()
        if _unsettled(rows)
    }
    return sorted(levels, key=lambda post: min(levels[post]) - max(levels[post]))
