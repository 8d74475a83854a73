"""Keeps the standing rule's results in tables, so that the queue need not read any history."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, union, update

from trident_core.domain.annotations import GOLD, Status
from trident_core.domain.codebook import Codebook
from trident_core.domain.standing import Annotations, Standing, stand
from trident_core.project.storage import rows, schema

_FORGET = [
    delete(table).where(table.c.post.in_(bindparam("keys", expanding=True)))
    for table in (schema.standings, schema.reviews)
]


def standing_numbers(standing: Standing, codebook: Codebook) -> dict[str, Any]:
    labels, drafted = standing.labels, standing.drafted
    action = standing.action if standing.followed else None
    grave = (a.time for a in standing.decisions if a.labels.severe or a.labels.urgent)
    return {
        "level": labels.level,
        "timing": labels.timing,
        "factors": codebook.factor_mask(labels.factors),
        "drafted_level": drafted.level,
        "drafted_timing": drafted.timing,
        "differing": standing.differs,
        "attended": standing.attended,
        "screened": bool(standing.screenings),
        "begun": bool(standing.drafts or standing.partial),
        "grave_at": max(map(schema.stamp, filter(None, grave)), default=None),
        "weight": action.kind.weight if action else 0,
        "due": schema.stamp(action.due) if action and action.due else None,
        "owner": action and action.owner,
    }


def refresh(db: Connection, keys: Iterable[int], codebook: Codebook) -> None:
    """Call it in the transaction that changed these posts' annotations or actions."""
    for chunk in rows.chunks(keys):
        actions = rows.load_actions(db, chunk)
        standings, reviews = [], []
        for key, annotations in rows.load_annotations(db, chunk).items():
            history = Annotations(annotations)
            standing = stand(history, actions[key])
            if standing != Standing():
                standings.append({"post": key} | standing_numbers(standing, codebook))
            for rater in {each.source for each in history.newest} - {GOLD}:
                finished = next((each.uid for each in history.finished_of(rater)), None)
                status = history.status_of(rater).value
                reviews.append(
                    {"post": key, "rater": rater, "status": status, "finished": finished}
                )
        for statement in _FORGET:
            db.execute(statement, {"keys": chunk})
        for table, found in ((schema.standings, standings), (schema.reviews, reviews)):
            if found:
                db.execute(insert(table), found)


def rebuild(db: Connection, codebook: Codebook) -> None:
    """After an upgrade: everything derived is worked out again by this release's rules."""
    annotated, predicted = schema.annotations.c, schema.predictions.c
    touched = union(
        select(annotated.post).where(annotated.status != Status.GOLD), select(schema.actions.c.post)
    )
    refresh(db, db.scalars(touched).all(), codebook)
    change = update(schema.predictions).where(
        predicted.post == bindparam("key"), predicted.model == bindparam("name")
    )
    for chunk in rows.chunks(db.scalars(select(predicted.post).distinct()).all()):
        found = db.execute(select(schema.predictions).where(predicted.post.in_(chunk))).all()
        numbers = [
            {"key": row.post, "name": row.model}
            | rows.prediction_numbers(rows.prediction_of(row.body), codebook)
            for row in found
        ]
        db.execute(change, numbers)
