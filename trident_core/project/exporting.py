"""Writes the reviewed queue, or one source's labels, to a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import select

from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import GOLD, Annotation, Post, Record, iso
from trident_core.domain.text import counted
from trident_core.exchange.redaction import Redaction
from trident_core.exchange.writing import format_for, write_records
from trident_core.project import audit
from trident_core.project.bulk import fewer_collections
from trident_core.project.database import EXTENSION
from trident_core.project.schema import posts
from trident_core.project.sources import LabelSource, labels_from, model_names
from trident_core.project.store import ADJUDICATED, CONFIRMED, Case, Project, chunks

UNREVIEWED = Annotation("", Labels(), "unreviewed")


@dataclass(frozen=True)
class ExportRequest:
    """Without `labels`, the queue: decisions beside the model's answers. Without `keys`, all."""

    path: Path
    format: str | None = None
    labels: LabelSource | None = None
    keys: Sequence[int] | None = None
    reviewed_only: bool = False
    redaction: Redaction = Redaction()  # noqa: RUF009 (frozen)


def _with_follow_up(case: Case) -> Post:
    """The latest action, as columns. Like the input's other columns, any redaction drops them."""
    if not case.actions:
        return case.post
    action = case.actions[-1]
    cells = {
        "follow_up": action.kind,
        "follow_up_owner": action.owner,
        "follow_up_due": action.due and iso(action.due),
        "follow_up_note": action.note,
    }
    return replace(case.post, extra={**case.post.extra, **cells})


def _queue_record(case: Case, model: str, by: str) -> Record:
    """First the exporter's decision or else the standing one. A draft shows only its note."""
    done, unfinished, gold = [], [], []
    for source, each in sorted(case.annotations.items()):
        if each.status in (CONFIRMED, ADJUDICATED) and (
            source != GOLD or each.status == ADJUDICATED
        ):
            done.append(each)
        elif source == GOLD:
            gold.append(replace(each, status=GOLD, time=None))
        else:
            unfinished.append(replace(each, labels=Labels()))
    decision = next((each for each in case.decisions if each.rater == by), case.decision)
    done.sort(key=lambda each: each is not decision)
    if len(done) == 1 and gold and gold[0].labels == done[0].labels:
        gold = []  # importing the row makes its only labels gold again
    listed = (*done, *gold, *unfinished) or (UNREVIEWED,)
    named = model if case.prediction else ""
    return Record(_with_follow_up(case), Labels(), case.prediction, listed, named)


def _source_records(project: Project, source: LabelSource, keys: Sequence[int]) -> Iterator[Record]:
    given = labels_from(project, source, keys)
    found = project.posts(list(given))
    for key in keys:
        if isinstance(each := given.get(key), Prediction):
            yield Record(found[key], prediction=each, model=source.model)
        elif each and source.kind == "rater":
            yield Record(found[key], annotations=(each,))
        elif each:
            yield Record(found[key], each.labels)


def export(
    project: Project,
    request: ExportRequest,
    by: str,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[int, list[str]]:
    """The number of posts written, and notes on what the format could not hold."""
    format_name = format_for(request.path, request.format)
    if request.path.suffix == EXTENSION or request.path.resolve() == project.path:
        raise InputError(f"{request.path.name} is a project's name. Choose another for the export.")
    keys = request.keys
    if keys is None:
        with project.reading() as db:
            keys = db.scalars(select(posts.c.key).order_by(posts.c.key)).all()
    model = next(iter(model_names(project)), "")
    written = 0

    def records() -> Iterator[Record]:
        nonlocal written
        count = seen = 0
        for chunk in chunks(keys, 500):
            if request.labels:
                found = list(_source_records(project, request.labels, chunk))
            else:
                cases = project.cases(chunk, model)
                found = [
                    _queue_record(c, model, by)
                    for c in cases
                    if c.decision or not request.reviewed_only
                ]
            yield from (request.redaction.apply(record, project.secret) for record in found)
            count += len(found)
            progress(seen := seen + len(chunk), len(keys))
        written = count

    with fewer_collections():
        notes = write_records(records, request.path, format_name)
    if request.labels and written < len(keys):
        notes.append(f"Left out, for having no such labels: {len(keys) - written:,}.")
    what = f"labels of {request.labels.name}" if request.labels else "the queue"
    guards = [name.replace("_", " ") for name, on in vars(request.redaction).items() if on]
    audit.log(
        project, by, "export", ", ".join([counted(written, "post"), what, format_name, *guards])
    )
    return written, notes
