"""Adds posts and labels to a project, in one transaction."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select

from trident_core.domain.annotations import GOLD, Annotation, Status, as_known, check_rater_name
from trident_core.domain.codebook import Codebook
from trident_core.domain.errors import InputError
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.labels import Labels
from trident_core.domain.posts import VERSION_MARK, Post, Record, now
from trident_core.domain.site_codebook import overlaid
from trident_core.exchange.account import Account, Heading
from trident_core.exchange.inputs import Input
from trident_core.exchange.native import to_json
from trident_core.exchange.redaction import POST_MARK, pseudonym
from trident_core.exchange.rows import Problem
from trident_core.exchange.tables.cells import is_missing
from trident_core.project import audit
from trident_core.project.admitting import admit
from trident_core.project.codebooks import store_codebook
from trident_core.project.recognising import Recogniser
from trident_core.project.storage import derived, rows, schema, search
from trident_core.project.storage.schema import moment, stamp
from trident_core.project.store import Project

MAX_LISTED_PROBLEMS = 10_000
SAME_POST_WITHIN = timedelta(days=2)  # two copies of a post may differ in their time zone
_TAKEN = "a post with this id is already there, with {}. It was left as it is. "
_NEW_VERSION = "An edited post can come in as a new version (--new-versions). "
_ANOTHER_POST = "If this is another post, use no id column (--column id=)"
CONFLICT = _TAKEN + _ANOTHER_POST
EDITED = _TAKEN.format("other text") + _NEW_VERSION + _ANOTHER_POST


@dataclass
class ImportReport:
    added: int = 0
    present: int = 0
    versions: int = 0  # of those added
    edited: int = 0  # of those refused: they could come in as new versions
    erased: int = 0
    refused: int = 0
    predictions: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    account: Account = field(default_factory=Account)  # it can name authors, so no log gets it

    @property
    def taken(self) -> int:
        return self.added + self.present

    @property
    def few_refused(self) -> bool:
        """Otherwise the file is being misread, and skipping rows is no remedy."""
        return self.refused < self.taken

    def refuse(self, problem: Problem) -> None:
        self.refused += 1
        if len(self.problems) < MAX_LISTED_PROBLEMS:
            self.problems.append(problem)

    def __str__(self) -> str:
        parts = [f"Posts added: {self.added:,}.", f"Already there: {self.present:,}."]
        parts += [f"Labels kept as {name}: {count:,}." for name, count in self.labels.items()]
        for title, count in (
            ("New versions of edited posts", self.versions),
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
    names = post.id, pseudonym(POST_MARK, post.id, project.secret)
    marks = {project.digest("post", name, post.text) for name in names}
    return marks | {project.digest("author", post.author)} if post.author else marks


class _Known(NamedTuple):
    key: int
    author: str | None
    text: str
    time: int | None

    def edited_into(self, post: Post) -> bool:
        """Another author's post under the same id is a clash, and no edit."""
        return post.text != self.text and post.author in (self.author, None)

    def clash_with(self, post: Post) -> str | None:
        if post.author not in (self.author, None) and not is_missing(self.author):
            return "another author"
        if post.text != self.text:
            return "other text"
        apart = post.time and self.time and abs(post.time - moment(self.time))
        return "another time" if apart and apart > SAME_POST_WITHIN else None


class PostAdder:
    """Adds the posts that are new, as one import called `name`. Packets and merges use it too."""

    def __init__(
        self,
        project: Project,
        db: Connection,
        report: ImportReport,
        name: str,
        new_versions: bool = False,
    ) -> None:
        self._project, self._db, self._report = project, db, report
        self._name = name
        self._new_versions = new_versions
        self._erased = set(db.scalars(select(schema.erased.c.digest)))
        self._last_key = db.scalar(select(func.max(schema.posts.c.key))) or 0

    def add(self, placed: Sequence[tuple[str, Post]]) -> list[int | None]:
        """The key of each post, or None for one that is erased or in conflict."""
        known = self._stored([post.id for _, post in placed])
        keys: list[int | None] = []
        new: dict[int, Post] = {}
        for place, given in placed:
            key, post = None, given
            if (first := known.get(post.id)) and first.edited_into(post):
                mark = self._project.digest("version", post.text)[:8]
                post = replace(post, id=post.id + VERSION_MARK + mark, author=first.author)
                known |= self._stored([post.id])
            if self._erased and self._erased & erasure_marks(self._project, post):
                self._report.erased += 1
                self._report.account.note(Heading.ERASED, place)
            elif post.id in known and (clash := known[post.id].clash_with(post)):
                self._report.refuse(Problem(place, CONFLICT.format(clash)))
            elif post.id in known:
                key = known[post.id].key
                self._report.present += 1
                self._report.account.note(Heading.PRESENT, place)
            elif post is not given and not self._new_versions:
                self._report.edited += 1
                self._report.refuse(Problem(place, EDITED))
            else:
                key = self._last_key = self._last_key + 1
                time = stamp(post.time) if post.time else None
                known[post.id], new[key] = _Known(key, post.author, post.text, time), post
                self._report.versions += post is not given
            keys.append(key)
        if new:
            self._insert(new)
        return keys

    def _stored(self, ids: Sequence[str]) -> dict[str, _Known]:
        posts, texts = schema.posts.c, schema.texts.c
        query = select(posts.id, posts.key, posts.author, texts.text, posts.time).join(schema.texts)
        found = self._db.execute(query.where(posts.id.in_(ids)))
        return {name: _Known(*rest) for name, *rest in found}

    @cached_property
    def _import_key(self) -> int:
        row = {"time": stamp(now()), "name": self._name}
        return int(self._db.execute(insert(schema.imports), row).lastrowid)

    def _insert(self, new: dict[int, Post]) -> None:
        self._report.added += len(new)
        heads = [
            {
                "key": key,
                "id": p.id,
                "author": p.author,
                "time": p.time and stamp(p.time),
                "position": p.position,
                "import_key": self._import_key,
            }
            for key, p in new.items()
        ]
        bodies = [
            {"post": key, "text": p.text, "extra": to_json(p.extra)} for key, p in new.items()
        ]
        self._db.execute(insert(schema.posts), heads)
        self._db.execute(insert(schema.texts), bodies)
        search.index_posts_after(self._db, min(new) - 1)


def _gold_time(db: Connection) -> datetime:
    """One time for a whole import, after all earlier gold, since it numbers gold's versions."""
    stored = schema.annotations.c
    last = db.scalar(select(func.max(stored.time)).where(stored.source == GOLD)) or 0
    return max(now(), moment(last + 1))


def _add_edits(
    db: Connection,
    keyed: Sequence[tuple[int, Record]],
    rater: str | None,
    gold_time: datetime,
    codebook: Codebook,
    report: ImportReport,
) -> None:
    known = rows.load_annotations(db, [key for key, _ in keyed])
    annotations, actions, changed = [], [], set()
    for key, record in keyed:
        labelled = record
        if screenings := [each for each in record.annotations if each.is_screening]:
            others = tuple(each for each in record.annotations if not each.is_screening)
            labelled = replace(record, annotations=others)
            # Only this product's own, which have ids: any other "screened" may mean anything.
            annotations += [rows.annotation_row(key, each) for each in screenings if each.uid]
            changed.add(key)
        for each in admit(labelled, rater, known[key]):
            known[key].append(each)
            dated = replace(each, time=gold_time) if each.status is Status.GOLD else each
            # Only the app's own exports say under which codebook their labels were made.
            version = codebook.version if each.imported else min(each.codebook, codebook.version)
            annotations.append(rows.annotation_row(key, replace(dated, codebook=version)))
            report.labels[each.source] += 1
            if each.status is not Status.GOLD:
                changed.add(key)
        for undo in record.undos:  # the file does not say which of the two it undid
            links: dict[str, Any] = {"uid": undo.uid, "undoes": undo.undoes}
            marker = Annotation("", Labels(), Status.UNDO, imported=True, **links)
            annotations.append(rows.annotation_row(key, marker))
            actions.append(rows.action_row(key, Action(ActionKind.NO_ACTION, "", now(), **links)))
            changed.add(key)
        for action in record.actions:
            actions.append(rows.action_row(key, action))
            changed.add(key)
    for table, found in ((schema.annotations, annotations), (schema.actions, actions)):
        if found:
            db.execute(insert(table).prefix_with("OR IGNORE"), found)
    derived.refresh(db, changed, codebook)


def _add_predictions(
    db: Connection, keyed: Iterable[tuple[int, Record]], codebook: Codebook, report: ImportReport
) -> None:
    # Filed apart from this machine's own, which they must never pass for.
    found = [
        rows.prediction_row(
            key,
            f"imported {record.model.removeprefix('imported ')}".strip(),
            record.prediction,
            codebook,
        )
        for key, record in keyed
        if record.prediction
    ]
    if found:
        statement = insert(schema.predictions).prefix_with("OR IGNORE")
        report.predictions += db.execute(statement, found).rowcount


def import_posts(
    project: Project,
    given: Input,
    by: str,
    *,
    rater: str | None = None,
    skip_bad_rows: bool = False,
    new_versions: bool = False,
    progress: Callable[[int], None] = lambda rows: None,
) -> ImportReport:
    """Whole or not at all. `progress` may raise to cancel."""
    if rater is not None:
        named = rater.casefold() != GOLD
        rater = as_known(check_rater_name(rater), project.reviewers()) if named else None
    new_versions |= given.options.new_versions
    report, done = ImportReport(), 0
    with project.writing() as db:
        settings = store_codebook(
            project, db, overlaid(project.codebook, given.options.codebook), by
        )
        codebook = settings.codebook
        given = given.using(replace(given.options, codebook=codebook, new_versions=new_versions))
        adder = PostAdder(project, db, report, given.name, new_versions)
        recogniser = Recogniser(db, project.secret)
        gold_time = _gold_time(db)
        for chunk in rows.chunks(given.entries(distinct=True, account=report.account)):
            placed = []
            for entry in chunk:
                if isinstance(entry, Problem):
                    report.refuse(entry)
                else:
                    placed.append(entry)
            posts = recogniser.as_stored([record for _, record in placed])
            keys = adder.add(
                [(place, post) for (place, _), post in zip(placed, posts, strict=True)]
            )
            keyed = [(key, record) for key, (_, record) in zip(keys, placed, strict=True) if key]
            _add_edits(db, keyed, rater, gold_time, codebook, report)
            _add_predictions(db, keyed, codebook, report)
            progress(done := done + len(chunk))
        if report.refused and not skip_bad_rows:
            raise RowsRefusedError(given.name, report)
        # A file's name can be an author's, and the trail outlives an erasure.
        audit.record(db, by, "import", str(report))
    if codebook is not project.codebook:
        project.settings = settings
    return report
