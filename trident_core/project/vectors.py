"""The frozen model's features of posts. Like the posts, they are encrypted and erased with them."""

from collections.abc import Collection, Mapping

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from trident_core.decision.heads import Features
from trident_core.domain.codebook import FACTORS, Level
from trident_core.project.storage.rows import chunks
from trident_core.project.storage.schema import vectors
from trident_core.project.store import Project

MOST_BYTES = 180_000_000
MOST_LABELLED = 20_000
MOST_UNLABELLED = 10_000
_PAGE = 4_096
_c = vectors.c


def _row(key: int, model: str, features: Features, labelled: bool) -> dict[str, object]:
    scores = np.concatenate([features.factors, features.levels, features.timings])
    same = np.array_equal(features.written, features.neutral)
    return {
        "post": key,
        "model": model,
        "labelled": labelled,
        "scores": scores.astype("<f4").tobytes(),
        "written": features.written.astype("<f2").tobytes(),
        "neutral": b"" if same else features.neutral.astype("<f2").tobytes(),
    }


def _features(scores: bytes, written: bytes, neutral: bytes) -> Features:
    ends = len(FACTORS), len(FACTORS) + len(Level)
    factors, levels, timings = np.split(np.frombuffer(scores, "<f4").astype(float), ends)
    vector = np.frombuffer(written, "<f2").astype(float)
    other = np.frombuffer(neutral, "<f2").astype(float) if neutral else vector
    return Features(levels, timings, factors, vector, other)


def _make_room(db: Connection, labelled: bool, most: int) -> None:
    """The earliest posts go."""
    kind = _c.labelled == labelled
    last = select(_c.post).where(kind).order_by(_c.post.desc()).offset(most).limit(1)
    db.execute(delete(vectors).where(kind, _c.post <= last.scalar_subquery()))


def save_features(
    project: Project, model: str, found: Mapping[int, Features], labelled: bool = False
) -> None:
    """`model` is a bundle's `base_id`. A post keeps the features of one model."""
    if not found:
        return
    # A wider encoder than the one that ships gets fewer rows.
    pages = 1 + (4 * next(iter(found.values())).written.size + 400) // _PAGE
    share = min(1.0, MOST_BYTES / (pages * _PAGE * (MOST_LABELLED + MOST_UNLABELLED)))
    with project.writing() as db:
        kept = set(db.scalars(select(_c.post).where(_c.post.in_(found), _c.labelled)))
        rows = [_row(key, model, each, labelled or key in kept) for key, each in found.items()]
        db.execute(insert(vectors).prefix_with("OR REPLACE"), rows)
        _make_room(db, False, int(share * MOST_UNLABELLED))
        if labelled:
            _make_room(db, True, int(share * MOST_LABELLED))


def keep_as_labelled(project: Project, keys: Collection[int]) -> None:
    """These, and no others, are safe from the posts that arrive later."""
    with project.writing() as db:
        before = set(db.scalars(select(_c.post).where(_c.labelled)))
        for changed, labelled in ((before - set(keys), False), (set(keys) - before, True)):
            for chunk in chunks(changed):
                db.execute(update(vectors).where(_c.post.in_(chunk)).values(labelled=labelled))


def load_features(project: Project, model: str) -> dict[int, Features]:
    query = select(_c.post, _c.scores, _c.written, _c.neutral).where(_c.model == model)
    with project.reading() as db:
        return {key: _features(*parts) for key, *parts in db.execute(query)}
