"""Writes the reviewed queue, or one source's labels, to a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from trident_core.domain.annotations import Annotation, Status, how_gold
from trident_core.domain.case import Case
from trident_core.domain.history import Edit, History
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Record
from trident_core.domain.standing import Annotations, stand
from trident_core.domain.text import counted
from trident_core.exchange.redaction import Redaction
from trident_core.exchange.writing import format_for, write_records
from trident_core.project import audit
from trident_core.project.exposure import EXPORTED_AS_GOLD, note_taught
from trident_core.project.sources import LabelSource, SourceKind, labels_from, model_names
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project

GOLD_FROM = "gold_from"
UNREVIEWED = Annotation("", Labels(), Status.UNREVIEWED)


@dataclass(frozen=True)
class ExportRequest:
    """Without `labels`, the queue: decisions beside the model's answers. Without `keys`, all."""

    path: Path
    format: str | None = None
    labels: LabelSource | None = None
    keys: Sequence[int] | None = None
    reviewed_only: bool = False
    redaction: Redaction = Redaction()  # noqa: RUF009 (frozen)
    blind: bool = False  # the files' other columns are hidden from a blind rater


def _annotations(case: Case) -> list[Annotation]:
    """What stands, then each source's own last word: enough to give the same standing elsewhere."""
    standing, history = case.standing, case.history
    if len(history.live) < 2:
        return history.live[:]
    finished = [each for source in case.sources for each in history.finished_of(source)]
    heads = [each for source in case.sources for each in history.heads_of(source)]
    listed = [*standing.decisions, *standing.partial, *standing.differing]
    listed += () if standing.drafts else standing.screenings
    listed += [*sorted(finished, key=lambda each: not each.is_decision), *standing.drafts, *heads]
    listed += standing.screenings
    elsewhere = stand(Annotations(map(history.portable, listed)))
    if [a.uid for a in elsewhere.differing] != [a.uid for a in standing.differing]:
        listed += [each for each in history.newest if each.is_decision]  # one of them settled it
    return list({each.uid: history.portable(each) for each in listed}.values())


def _queue_record(case: Case, model: str) -> Record:
    standing, listed = case.standing, _annotations(case)
    statuses = [each.status for each in listed if not each.is_screening]
    if statuses == [Status.CONFIRMED, Status.GOLD]:
        # Importing the row makes its only labels gold again.
        listed = [a for a in listed if a.status is not Status.GOLD or a.labels != listed[0].labels]
    if standing.decision and standing.labels != listed[0].labels:
        listed.insert(0, replace(listed[0], labels=standing.labels))
    actions = History(case.actions).live if case.actions else []
    undos = {each.uid: each.undoes for each in (*case.annotations, *case.actions) if each.undoes}
    return Record(
        case.post,
        Labels(),
        case.prediction,
        tuple(
            replace(a, time=None) if a.status is Status.GOLD else a for a in listed or [UNREVIEWED]
        ),
        (case.prediction.stand_in or model) if case.prediction else "",
        tuple(sorted(actions, key=lambda action: action is not standing.action)),
        tuple(Edit(uid=uid, undoes=undoes) for uid, undoes in sorted(undos.items())),
        differing=standing.differs,
        raised=bool(standing.drafts) and case.raised.assessed,
    )


def _source_records(
    project: Project, source: LabelSource, keys: Sequence[int]
) -> Iterator[tuple[int, Record]]:
    given = labels_from(project, source, keys)
    found = project.posts(list(given))
    for key in keys:
        if isinstance(each := given.get(key), Prediction):
            yield key, Record(found[key], prediction=each, model=source.model)
        elif each and source.kind is SourceKind.RATER:
            yield key, Record(found[key], annotations=(each,))
        elif each:
            yield (
                key,
                Record(
                    replace(post := found[key], extra={**post.extra, GOLD_FROM: how_gold(each)}),
                    each.labels,
                ),
            )


def _as_written(record: Record, request: ExportRequest, secret: bytes) -> Record:
    written = request.redaction.apply(record, secret)
    extra = {} if request.blind else written.post.extra
    if request.labels and request.labels.kind is SourceKind.GOLD:
        extra = {**extra, GOLD_FROM: record.post.extra[GOLD_FROM]}
    return (
        written
        if extra is written.post.extra
        else replace(written, post=replace(written.post, extra=extra))
    )


def export(
    project: Project,
    request: ExportRequest,
    by: str,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[int, list[str]]:
    """The number of posts written, and notes on what the format could not hold."""
    format_name = format_for(request.path, request.format)
    keys = project.all_keys() if request.keys is None else request.keys
    model = next(iter(model_names(project)), "")
    written = 0
    labelled: set[int] = set()

    def records() -> Iterator[Record]:
        nonlocal written
        count = seen = 0
        for chunk in chunks(keys, 500):
            if request.labels:
                by_key = dict(_source_records(project, request.labels, chunk))
                found = list(by_key.values())
                labelled.update(by_key)
            else:
                cases = project.cases(chunk, model)
                found = [
                    _queue_record(c, model)
                    for c in cases
                    if c.standing.decision or not request.reviewed_only
                ]
            yield from (_as_written(record, request, project.secret) for record in found)
            count += len(found)
            progress(seen := seen + len(chunk), len(keys))
        written = count

    notes = write_records(records, request.path, format_name, project.codebook)
    if request.labels and written < len(keys):
        notes.append(f"Left out, for having no such labels: {len(keys) - written:,}.")
    if (
        request.labels
        and request.labels.kind is SourceKind.GOLD
        and not request.redaction.omit_text
    ):
        note_taught(project, labelled, EXPORTED_AS_GOLD)
    what = f"labels of {request.labels.name}" if request.labels else "the queue"
    guards = [name.replace("_", " ") for name, on in vars(request.redaction).items() if on]
    audit.log(
        project, by, "export", ", ".join([counted(written, "post"), what, format_name, *guards])
    )
    return written, notes
