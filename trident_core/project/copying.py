"""Copies posts and the rows that belong to them from one project to another."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, insert, select, update

from trident_core.domain.codebook import Codebook
from trident_core.project.importing import ImportReport, PostAdder
from trident_core.project.storage import derived, schema
from trident_core.project.storage.rows import chunks, join_uids
from trident_core.project.store import Project

RowChange = Callable[[dict[str, Any]], dict[str, Any]]


@dataclass(frozen=True)
class Cargo:
    """Which rows of each table go along, and what is changed in annotations on the way."""

    tables: Mapping[Table, ColumnElement[bool]]
    codebook: Codebook
    with_columns: bool = True
    change_annotation: RowChange = dict


@dataclass
class Copied:
    report: ImportReport = field(default_factory=ImportReport)
    rows: Counter[Table] = field(default_factory=Counter)
    keys: dict[int, int] = field(default_factory=dict)  # from the source's to the target's


def _unite_pasts(db: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Each copy of a format-1 project chained its own actions, so one action can have two pasts."""
    actions = schema.actions.c
    theirs = {row["uid"]: row["seen"] for row in rows}
    known = select(actions.uid, actions.seen).where(actions.post.in_({row["post"] for row in rows}))
    for uid, seen in db.execute(known).all():
        if (both := join_uids({*seen.split(), *theirs.get(uid, "").split()})) != seen:
            db.execute(update(schema.actions).where(actions.uid == uid).values(seen=both))


def copy_posts(
    source: Project,
    target: Project,
    db: Connection,
    keys: Sequence[int],
    cargo: Cargo,
    progress: Callable[[int, int], None],
) -> Copied:
    copied, done = Copied(), 0
    adder = PostAdder(target, db, copied.report, source.path.name)
    for chunk in chunks(keys):
        loaded = source.posts(chunk)
        posts = {key: loaded[key] for key in chunk if key in loaded}
        sent = (post if cargo.with_columns else replace(post, extra={}) for post in posts.values())
        new_keys = adder.add([(f"post {post.id}", post) for post in sent])
        mapping = {old: new for old, new in zip(posts, new_keys, strict=True) if new}
        for table, only in cargo.tables.items():
            with source.reading() as reader:
                found = reader.execute(select(table).where(table.c.post.in_(list(mapping)), only))
                change = cargo.change_annotation if table is schema.annotations else dict
                rows = [
                    change(dict(row)) | {"post": mapping[row["post"]]} for row in found.mappings()
                ]
            if table is schema.actions:
                _unite_pasts(db, rows)
            if rows:
                copied.rows[table] += db.execute(
                    insert(table).prefix_with("OR IGNORE"), rows
                ).rowcount
        derived.refresh(db, mapping.values(), cargo.codebook)
        copied.keys |= mapping
        progress(done := done + len(chunk), len(keys))
    return copied
