"""Teams without a server: a packet is a small project, and merging is a union of rows."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, true, update

from trident_core.domain.annotations import Status, as_known, check_rater_name
from trident_core.domain.errors import InputError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.domain.followups import LIFTED_FOR
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.project import audit
from trident_core.project.importing import ImportReport, PostAdder
from trident_core.project.storage import derived, schema
from trident_core.project.storage.rows import chunks, join_uids, load_keys
from trident_core.project.store import Project

_SHARED_SETTINGS = (
    *("secret", "codebook", "protocol", "contacts", "sensitivity", "model"),
    *("use", "deadlines", "watch_phrases"),
)


def _amounts(posts: int, edits: int, actions: int) -> str:
    return f"{counted(posts, 'post')}, {counted(edits, 'edit')} and {counted(actions, 'action')}"


@dataclass(frozen=True)
class MergeReport:
    posts: int
    annotations: int
    actions: int
    erased: int
    conflicts: int

    def __str__(self) -> str:
        erased = (
            f" Left out because they were erased: {counted(self.erased, 'post')}."
            if self.erased
            else ""
        )
        return (
            f"New: {_amounts(self.posts, self.annotations, self.actions)}.{erased} "
            f"Posts on which decisions or actions differ: {self.conflicts:,}."
        )


def deal(authors: dict[int, str | None], people: int, overlap: float) -> list[list[int]]:
    """Everyone gets the overlap. The rest goes out by author, so that histories stay together."""
    keys = sorted(authors)
    shared = set(random.Random(len(keys)).sample(keys, round(overlap * len(keys))))
    by_author: dict[str | int, list[int]] = {}
    for key in keys:
        if key not in shared:
            by_author.setdefault(authors[key] or key, []).append(key)
    hands = [list(shared) for _ in range(people)]
    for posts in sorted(by_author.values(), key=len, reverse=True):
        min(hands, key=len).extend(posts)
    return [sorted(hand) for hand in hands]


def _copy_rows(
    source: Connection,
    target: Connection,
    table: Table,
    keys: dict[int, int],
    only: ColumnElement[bool],
) -> int:
    found = source.execute(select(table).where(table.c.post.in_(list(keys)), only)).mappings()
    rows = [{**row, "post": keys[row["post"]]} for row in found]
    if table is schema.actions:
        _unite_pasts(target, rows)
    return target.execute(insert(table).prefix_with("OR IGNORE"), rows).rowcount if rows else 0


def _unite_pasts(db: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Each copy of a format-1 project chained its own actions, so one action can have two pasts."""
    actions = schema.actions.c
    theirs = {row["uid"]: row["seen"] for row in rows}
    known = select(actions.uid, actions.seen).where(actions.post.in_({row["post"] for row in rows}))
    for uid, seen in db.execute(known).all():
        if (both := join_uids({*seen.split(), *theirs.get(uid, "").split()})) != seen:
            db.execute(update(schema.actions).where(actions.uid == uid).values(seen=both))


def _copy(
    source: Project,
    target: Project,
    db: Connection,
    keys: Sequence[int],
    tables: dict[Table, ColumnElement[bool]],
    progress: Callable[[int, int], None],
) -> tuple[ImportReport, dict[Table, int]]:
    report, added, done = ImportReport(), dict.fromkeys(tables, 0), 0
    adder = PostAdder(target, db, report, source.path.name)
    for chunk in chunks(keys):
        posts = source.posts(chunk)
        new_keys = adder.add([(f"post {post.id}", post) for post in posts.values()])
        mapping = {old: new for old, new in zip(posts, new_keys, strict=True) if new}
        with source.reading() as reader:
            for table, only in tables.items():
                added[table] += _copy_rows(reader, db, table, mapping, only)
        derived.refresh(db, mapping.values(), target.codebook)
        progress(done := done + len(chunk), len(keys))
    return report, added


def _lifted_ids(db: Connection) -> dict[int, str]:
    """By key, the posts of people who are followed, or were lately decided severe."""
    posts, stands = schema.posts.c, schema.standings.c
    lately = schema.stamp(now() - LIFTED_FOR)
    causes = (
        select(posts.author)
        .join(schema.standings)
        .where((stands.weight > 0) | (stands.grave_at >= lately))
    )
    lifted = posts.author.in_(causes) | posts.key.in_(select(schema.lifts.c.post))
    return {row.key: row.id for row in db.execute(select(posts.key, posts.id).where(lifted))}


def split_into_packets(
    project: Project,
    keys: Sequence[int],
    people: Sequence[str],
    overlap: float,
    folder: Path,
    passphrase: str,
    by: str,
    progress: Callable[[int, int], None] = lambda done, total: None,
    blind: bool = False,
) -> list[Path]:
    """A packet holds no gold and nobody else's labels, so that the overlap is independent."""
    names = [as_known(check_rater_name(name), project.reviewers()) for name in people]
    paths = [
        folder / (re.sub(r"[^\w -]", "_", f"{project.path.stem} - {n}") + PROJECT_EXTENSION)
        for n in names
    ]
    if not names or len({path.name.casefold() for path in paths}) < len(names):
        raise InputError("Name each colleague once.")
    if not passphrase:
        raise InputError("Packets need a passphrase.")
    if not keys or not 0 <= overlap <= 1:
        raise InputError("Packets need posts, and an overlap from 0 to 100%.")
    with project.reading() as db:
        authors = {
            row.key: row.author
            for row in db.execute(select(schema.posts.c.key, schema.posts.c.author))
        }
        erased = [dict(row) for row in db.execute(select(schema.erased)).mappings()]
        lifted = _lifted_ids(db)
    shared = {name: getattr(project.settings, name) for name in _SHARED_SETTINGS}
    hands = deal({key: authors[key] for key in keys}, len(names), overlap)

    made: list[Path] = []
    try:
        for name, path, hand in zip(names, paths, hands, strict=True):
            with Project(path, passphrase, create=True) as packet:
                made.append(path)
                packet.change_settings(**shared, assignee=name, blind=[name] if blind else [])
                tables: dict[Table, ColumnElement[bool]] = {
                    schema.predictions: true(),
                    schema.actions: true(),
                    schema.annotations: (schema.annotations.c.source == name)
                    | (schema.annotations.c.status == Status.UNDO),
                }
                with packet.writing() as db:
                    if erased:
                        db.execute(insert(schema.erased), erased)
                    _copy(project, packet, db, hand, tables, progress)
                    if lifts := [] if blind else [lifted[key] for key in hand if key in lifted]:
                        marks = [{"post": key} for key in load_keys(db, lifts).values()]
                        db.execute(insert(schema.lifts), marks)
        audit.log(
            project,
            by,
            "export",
            f"{counted(len(keys), 'post')}, as packets for {', '.join(names)}",
        )
    except BaseException:
        for path in made:
            path.unlink(missing_ok=True)
        raise
    return made


def merge_packet(
    project: Project,
    path: Path,
    passphrase: str | None,
    by: str,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> MergeReport:
    """Adds what the packet has and the project lacks, whole or not at all."""
    if path.resolve() == project.path:
        raise InputError("A project cannot be merged into itself.")
    tables = (schema.predictions, schema.annotations, schema.actions, schema.audit)
    with Project(path, passphrase, borrowed=True) as packet, project.writing() as db:
        with packet.reading() as reader:
            keys = reader.scalars(select(schema.posts.c.key)).all()
            general = reader.execute(select(schema.audit).where(schema.audit.c.post.is_(None)))
            events = [dict(row) for row in general.mappings()]
        report, added = _copy(packet, project, db, keys, dict.fromkeys(tables, true()), progress)
        if report.refused:
            raise InputError(f"{path.name}, {report.problems[0]}. Nothing was merged.")
        if events:
            db.execute(insert(schema.audit).prefix_with("OR IGNORE"), events)
        edits, acts = added[schema.annotations], added[schema.actions]
        if report.added or edits or acts:
            audit.record(db, by, "merge", _amounts(report.added, edits, acts))
        differing = db.scalar(select(func.count()).where(schema.standings.c.differing)) or 0
    return MergeReport(report.added, edits, acts, report.erased, differing)
