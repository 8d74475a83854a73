"""Teams without a server: a packet is a small project, and merging is a union of rows."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, true, update

from trident_core.domain.annotations import Status, as_known, check_rater_name, in_round
from trident_core.domain.errors import InputError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.domain.followups import LIFTED_FOR
from trident_core.domain.history import new_uid
from trident_core.domain.posts import now
from trident_core.domain.site_codebook import joined, without_examples
from trident_core.domain.text import counted
from trident_core.project import audit
from trident_core.project.codebooks import store_codebook
from trident_core.project.copying import Cargo, copy_posts
from trident_core.project.lessons import Lesson, add_lesson, load_lessons
from trident_core.project.settings import Use
from trident_core.project.sources import post_heads
from trident_core.project.storage import schema
from trident_core.project.store import Project

_SHARED_SETTINGS = (
    *("secret", "protocol", "contacts", "sensitivity", "model"),
    *("use", "deadlines", "watch_phrases", "adaptations", "stand_ins"),
)
_SEALED = {"sealed": True, "model": None, "adaptations": (), "stand_ins": ()}
Progress = Callable[[int, int], None]


def _amounts(posts: int, edits: int, actions: int) -> str:
    return f"{counted(posts, 'post')}, {counted(edits, 'edit')} and {counted(actions, 'action')}"


@dataclass(frozen=True)
class MergeReport:
    posts: int
    annotations: int
    actions: int
    erased: int
    conflicts: int
    rater: str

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


@dataclass(frozen=True)
class Hand:
    """What one colleague is dealt. `hidden` are checks, which look like any other post."""

    person: str
    tasks: Sequence[int]
    round_name: str = ""
    hidden: Sequence[int] = ()
    lessons: Mapping[int, Lesson] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return in_round(self.person, self.round_name)


def deal_hands(
    project: Project, keys: Sequence[int], people: Sequence[str], overlap: float
) -> list[Hand]:
    known = project.reviewers()
    names = [as_known(check_rater_name(name), known) for name in people]
    if not names:
        raise InputError("Name at least one colleague.")
    if not keys or not 0 <= overlap <= 1:
        raise InputError("Packets need posts, and an overlap from 0 to 100%.")
    heads = post_heads(project)
    hands = deal({key: heads[key].author for key in keys}, len(names), overlap)
    return [Hand(name, hand) for name, hand in zip(names, hands, strict=True)]


def _lifted_keys(db: Connection) -> set[int]:
    """The posts of people who are followed, or were lately decided severe."""
    posts, stands = schema.posts.c, schema.standings.c
    grave = (stands.weight > 0) | (stands.grave_at >= schema.stamp(now() - LIFTED_FOR))
    causes = select(posts.author).join(schema.standings).where(grave)
    lifted = posts.author.in_(causes) | posts.key.in_(select(schema.lifts.c.post))
    return set(db.scalars(select(posts.key).where(lifted)))


def _cargo(project: Project, hand: Hand, keys: Sequence[int], blind: bool) -> Cargo:
    said, heads = schema.annotations.c, post_heads(project)
    tables: dict[Table, ColumnElement[bool]] = {
        schema.annotations: (said.source == hand.source) | (said.status == Status.UNDO),
        schema.shown: schema.shown.c.person == hand.person,
    }
    # An example from a post that is to be labelled would give its answer away.
    to_label = {heads[key].id for key in keys if key not in hand.lessons}
    codebook = without_examples(project.codebook, to_label.__contains__)
    if blind:
        return Cargo(tables, codebook, False, lambda row: row | {"suggested": None})
    return Cargo(tables | {schema.predictions: true(), schema.actions: true()}, codebook)


def _shuffled(project: Project, keys: Sequence[int]) -> list[int]:
    """The order of import would tell the checks, which came in a gold file. Histories keep it."""
    heads = post_heads(project)
    lots = {heads[key].group: random.random() for key in keys}
    return sorted(keys, key=lambda key: lots[heads[key].group])


def _fill(packet: Project, project: Project, hand: Hand, blind: bool, progress: Progress) -> None:
    keys = sorted({*hand.tasks, *hand.hidden, *hand.lessons})
    if blind or hand.hidden:
        keys = _shuffled(project, keys)
    cargo = _cargo(project, hand, keys, blind)
    settings = {name: getattr(project.settings, name) for name in _SHARED_SETTINGS}
    settings |= {"codebook": cargo.codebook, "assignee": hand.source, "packet": new_uid()}
    settings |= {"use": Use.STUDY} if hand.round_name else {}
    packet.change_settings(**settings | (_SEALED if blind else {}))
    with project.reading() as db:
        erased = [dict(row) for row in db.execute(select(schema.erased)).mappings()]
        lifted = set() if blind else _lifted_keys(db)
    with packet.writing() as db:
        if erased:
            db.execute(insert(schema.erased), erased)
        new_keys = copy_posts(project, packet, db, keys, cargo, progress).keys
        if marks := [{"post": new} for old, new in new_keys.items() if old in lifted]:
            db.execute(insert(schema.lifts), marks)
        for key, lesson in hand.lessons.items():
            add_lesson(db, new_keys[key], lesson)


def write_packets(
    project: Project,
    hands: Sequence[Hand],
    folder: Path,
    passphrase: str,
    by: str,
    progress: Progress,
    blind: bool,
    record_more: Callable[[Connection], None] = lambda db: None,
) -> list[Path]:
    """A packet holds nobody else's labels, so that the overlap is independent. All or none."""
    titles = (" - ".join(filter(None, (project.path.stem, h.round_name, h.person))) for h in hands)
    paths = [folder / (re.sub(r"[^\w -]", "_", title) + PROJECT_EXTENSION) for title in titles]
    if len({path.name.casefold() for path in paths}) < len(hands):
        raise InputError("Name each colleague once.")
    if not passphrase:
        raise InputError("Packets need a passphrase.")
    made: list[Path] = []
    dealt = []
    try:
        for path, hand in zip(paths, hands, strict=True):
            with Project(path, passphrase, create=True) as packet:
                made.append(path)
                _fill(packet, project, hand, blind, progress)
                posts = len(hand.tasks) + len(hand.hidden)
                dealt.append({"uid": packet.settings.packet, "rater": hand.source, "posts": posts})
        with project.writing() as db:
            db.execute(insert(schema.packets).values(dealt=schema.stamp(now())), dealt)
            record_more(db)
            total = counted(len({key for hand in hands for key in hand.tasks}), "post")
            names = ", ".join(hand.source for hand in hands)
            audit.record(db, by, "export", f"{total}, as packets for {names}")
    except BaseException:
        for path in made:
            path.unlink(missing_ok=True)
        raise
    return made


def split_into_packets(
    project: Project,
    keys: Sequence[int],
    people: Sequence[str],
    overlap: float,
    folder: Path,
    passphrase: str,
    by: str,
    progress: Progress = lambda done, total: None,
    blind: bool = False,
) -> list[Path]:
    hands = deal_hands(project, keys, people, overlap)
    return write_packets(project, hands, folder, passphrase, by, progress, blind)


def merge_packet(
    project: Project,
    path: Path,
    passphrase: str | None,
    by: str,
    progress: Progress = lambda done, total: None,
) -> MergeReport:
    """Adds what the packet has and the project lacks, whole or not at all."""
    if path.resolve() == project.path:
        raise InputError("A project cannot be merged into itself.")
    tables = (schema.predictions, schema.annotations, schema.actions, schema.audit, schema.shown)
    with Project(path, passphrase, borrowed=True) as packet, project.writing() as db:
        with packet.reading() as reader:
            keys, lessons = reader.scalars(select(schema.posts.c.key)).all(), load_lessons(reader)
            general = reader.execute(select(schema.audit).where(schema.audit.c.post.is_(None)))
            events = [dict(row) for row in general.mappings()]

        def set_lessons_apart(row: dict[str, Any]) -> dict[str, Any]:
            apart = row["post"] in lessons and row["status"] != Status.UNDO
            return row | {"status": Status.PRACTICE} if apart else row

        settings = store_codebook(project, db, joined(project.codebook, packet.codebook), by)
        cargo = Cargo(dict.fromkeys(tables, true()), settings.codebook, True, set_lessons_apart)
        copied = copy_posts(packet, project, db, keys, cargo, progress)
        if (report := copied.report).refused:
            raise InputError(f"{path.name}, {report.problems[0]}. Nothing was merged.")
        if events:
            db.execute(insert(schema.audit).prefix_with("OR IGNORE"), events)
        edits, acts = copied.rows[schema.annotations], copied.rows[schema.actions]
        if report.added or edits or acts:
            audit.record(db, by, "merge", _amounts(report.added, edits, acts))
        back = update(schema.packets).filter_by(uid=packet.settings.packet)
        db.execute(back.values(back=schema.stamp(now())))
        differing = db.scalar(select(func.count()).where(schema.standings.c.differing)) or 0
    project.settings = settings
    return MergeReport(
        report.added, edits, acts, report.erased, differing, packet.settings.assignee
    )
