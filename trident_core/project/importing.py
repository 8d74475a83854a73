"""Adds posts and labels to a project, in one transaction."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, func, insert, select, text

from trident_core.domain.errors import InputError
from trident_core.domain.posts import GOLD, Annotation, Post, Record, now
from trident_core.exchange.native import to_json
from trident_core.exchange.reading import Source
from trident_core.exchange.rows import Problem
from trident_core.project import audit, schema
from trident_core.project.annotations import annotation_row, check_rater_name, mark_heads
from trident_core.project.bulk import fewer_collections, insert_rows
from trident_core.project.schema import stamp
from trident_core.project.store import (
    ADJUDICATED,
    CONFIRMED,
    DRAFT,
    SKIPPED,
    Project,
    chunks,
    prediction_row,
)

MAX_LISTED_PROBLEMS = 10_000
CONFLICT = "a post with this id is already there, with other text. It was left as it is"
_INDEX_WORDS = text(
    "INSERT INTO search (rowid, id, author, text) SELECT * FROM searchable WHERE key > :indexed"
)


@dataclass
class ImportReport:
    added: int = 0
    present: int = 0
    erased: int = 0
    refused: int = 0
    predictions: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)

    def refuse(self, problem: Problem) -> None:
        self.refused += 1
        if len(self.problems) < MAX_LISTED_PROBLEMS:
            self.problems.append(problem)

    def __str__(self) -> str:
        parts = [f"Posts added: {self.added:,}.", f"Already there: {self.present:,}."]
        parts += [f"Labels kept as {name}: {count:,}." for name, count in self.labels.items()]
        for title, count in (
            ("Predictions kept", self.predictions),
            ("Left out because they were erased", self.erased),
            ("Rows not taken", self.refused),
        ):
            parts += [f"{title}: {count:,}."] if count else []
        return " ".join(parts)


class RowsRefusedError(InputError):
    """Some rows cannot be taken, so none was."""

    def __init__(self, name: str, report: ImportReport) -> None:
        more = f" ({report.refused - 1:,} more rows cannot be taken)" if report.refused > 1 else ""
        super().__init__(f"{name}, {report.problems[0]}{more}. Nothing was imported.")
        self.report = report


def erasure_marks(project: Project, post: Post) -> set[str]:
    marks = {project.digest("post", post.id, post.text)}
    return marks | {project.digest("author", post.author)} if post.author else marks


class PostAdder:
    """Adds the posts that are new. Imports, packets and merges all go through it."""

    def __init__(self, project: Project, db: Connection, report: ImportReport) -> None:
        self._project, self._db, self._report = project, db, report
        self._erased = set(db.scalars(select(schema.erased.c.digest)))
        self._last_key = db.scalar(select(func.max(schema.posts.c.key))) or 0
        self._indexed = self._last_key

    def add(self, placed: Sequence[tuple[str, Post]]) -> list[int | None]:
        """The key of each post, or None for one that is erased or in conflict."""
        posts, texts = schema.posts.c, schema.texts.c
        query = select(posts.id, posts.key, texts.text).join(schema.texts)
        found = self._db.execute(query.where(posts.id.in_([post.id for _, post in placed])))
        known = {name: (key, words) for name, key, words in found}
        keys: list[int | None] = []
        new: dict[int, Post] = {}
        for place, post in placed:
            key = None
            if self._erased and self._erased & erasure_marks(self._project, post):
                self._report.erased += 1
            elif post.id not in known:
                key = self._last_key = self._last_key + 1
                known[post.id], new[key] = (key, post.text), post
            elif known[post.id][1] == post.text:
                key = known[post.id][0]
                self._report.present += 1
            else:
                self._report.refuse(Problem(place, CONFLICT))
            keys.append(key)
        if new:
            self._insert(new)
        return keys

    def index_words(self) -> None:
        """Makes the posts added since the last call searchable."""
        self._db.execute(_INDEX_WORDS, {"indexed": self._indexed})
        self._indexed = self._last_key

    def _insert(self, new: dict[int, Post]) -> None:
        self._report.added += len(new)
        heads = [
            {
                "key": key,
                "id": p.id,
                "author": p.author,
                "time": p.time and stamp(p.time),
                "position": p.position,
            }
            for key, p in new.items()
        ]
        bodies = [
            {"post": key, "text": p.text, "extra": to_json(p.extra)} for key, p in new.items()
        ]
        insert_rows(self._db, schema.posts, heads)
        insert_rows(self._db, schema.texts, bodies)


def _sources(record: Record, rater: str | None) -> dict[str, Annotation]:
    """A row's only labels are gold, or the named rater's. Several raters keep their own names."""
    sources: dict[str, Annotation] = {}
    for each in record.annotations:
        if each.rater == GOLD or each.status == ADJUDICATED:
            sources[GOLD] = each
        elif each.labels.assessed or each.status == SKIPPED or each.note:
            status = each.status if each.status in (DRAFT, SKIPPED) else CONFIRMED
            name = each.rater or "unnamed"
            while name in sources:  # a tool can give two annotations one user
                name += " (again)"
            sources[check_rater_name(name)] = replace(each, status=status)
    people = [name for name in sources if name != GOLD]
    if record.labels.assessed:
        sources[rater or GOLD] = Annotation(rater or GOLD, record.labels)
    elif len(people) == 1 and rater:
        sources[rater] = sources.pop(people[0])
    elif len(people) == 1 and sources[people[0]].status == CONFIRMED:
        sources.setdefault(GOLD, Annotation(GOLD, sources[people[0]].labels))
    if GOLD in sources and record.annotations:
        sources[GOLD] = Annotation(GOLD, sources[GOLD].labels, note=sources[GOLD].note)
    return sources


def _add_labels(
    db: Connection,
    keyed: Sequence[tuple[int, Record]],
    rater: str | None,
    time: int,
    report: ImportReport,
) -> None:
    stored = schema.annotations.c
    query = select(
        stored.uid,
        stored.post,
        stored.source,
        stored.time,
        stored.latest,
        stored.labels,
        stored.status,
    )
    earlier = db.execute(query.where(stored.post.in_([key for key, _ in keyed]))).all()
    uids = {row.uid for row in earlier}
    latest = {(row.post, row.source): row for row in earlier if row.latest}
    rows: list[dict[str, Any]] = []
    for key, record in keyed:
        for source, annotation in _sources(record, rater).items():
            when = stamp(annotation.time) if annotation.time else time
            row = annotation_row(key, source, annotation, when, imported=True, by=source, uid="-")
            # Named after its content, so an old file imported again cannot undo later work.
            content = to_json([record.post.id, source, row["labels"], row["note"], row["status"]])
            row["uid"] = hashlib.sha256(content.encode()).hexdigest()[:32]
            before = latest.get((key, source))
            same = (
                before
                and before.labels == row["labels"]
                and (source == GOLD or before.status == row["status"])
            )
            if row["uid"] in uids or same:
                continue
            if before and (before.time < when or not annotation.time):
                row |= {"parent": before.uid, "time": max(when, before.time + 1)}
            uids.add(row["uid"])
            rows.append(row)
            report.labels[source] += 1
    if rows:
        insert_rows(db, schema.annotations, rows)
        counts = Counter((row["post"], row["source"]) for row in rows)
        mark_heads(db, {pair[0] for pair, count in counts.items() if count > 1 or pair in latest})


def _add_predictions(
    db: Connection, keyed: Iterable[tuple[int, Record]], report: ImportReport
) -> None:
    # Filed apart from this machine's own, which they must never pass for.
    rows = [
        prediction_row(
            key, f"imported {record.model.removeprefix('imported ')}".strip(), record.prediction
        )
        for key, record in keyed
        if record.prediction
    ]
    if rows:
        report.predictions += db.execute(
            insert(schema.predictions).prefix_with("OR IGNORE"), rows
        ).rowcount


def import_posts(
    project: Project,
    source: Source,
    by: str,
    *,
    rater: str | None = None,
    skip_bad_rows: bool = False,
    progress: Callable[[int], None] = lambda rows: None,
) -> ImportReport:
    """Whole or not at all. `progress` may raise to cancel."""
    rater = None if rater is None or rater.casefold() == GOLD else check_rater_name(rater)
    report, time, rows = ImportReport(), stamp(now()), 0
    with fewer_collections(), project.writing() as db, ThreadPoolExecutor(1) as indexer:
        adder = PostAdder(project, db, report)
        indexing = indexer.submit(adder.index_words)
        for chunk in chunks(source.entries()):
            indexing.result()
            placed = []
            for entry in chunk:
                if isinstance(entry, Problem):
                    report.refuse(entry)
                else:
                    placed.append(entry)
            keys = adder.add([(place, record.post) for place, record in placed])
            keyed = [(key, record) for key, (_, record) in zip(keys, placed, strict=True) if key]
            _add_labels(db, keyed, rater, time, report)
            _add_predictions(db, keyed, report)
            # SQLite indexes on another core while the next rows are parsed.
            indexing = indexer.submit(adder.index_words)
            progress(rows := rows + len(chunk))
        indexing.result()
        if report.refused and not skip_bad_rows:
            raise RowsRefusedError(source.name, report)
        # A file's name can be an author's, and the trail outlives an erasure.
        audit.record(db, by, "import", str(report))
    return report
