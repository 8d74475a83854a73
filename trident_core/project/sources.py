"""The sources of labels in a project: gold and its versions, models, and raters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby

from sqlalchemy import Connection, select

from trident_core.domain.annotations import FROM_RATERS, GOLD, MODEL, Annotation, Status
from trident_core.domain.codebook import Codebook
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.domain.standing import Annotations
from trident_core.metrics.tally import Answer
from trident_core.project.storage import rows
from trident_core.project.storage.schema import (
    annotations,
    gold_names,
    moment,
    posts,
    predictions,
    reviews,
)
from trident_core.project.store import Project

_c = annotations.c


class SourceKind(StrEnum):
    GOLD = "gold"
    MODEL = "model"
    RATER = "rater"


@dataclass(frozen=True)
class LabelSource:
    """`name` is what the command line takes: gold, gold@2, model:ID or a rater's name."""

    name: str
    title: str
    kind: SourceKind
    until: int | None = None

    @property
    def model(self) -> str:
        return self.name.removeprefix(f"{MODEL}:")


LATEST_GOLD = LabelSource(GOLD, "Gold", SourceKind.GOLD)


def model_names(project: Project) -> list[str]:
    """The model last used comes first."""
    with project.reading() as db:
        names = db.scalars(select(predictions.c.model).distinct()).all()
    current = project.settings.model
    return sorted(names, key=lambda name: (name != current, name.startswith("imported"), name))


def _gold_versions(db: Connection) -> list[LabelSource]:
    """Each import is one, and each gold from raters. So is a run of rulings under one name."""
    times = db.scalars(select(_c.time).where(_c.source == GOLD).distinct().order_by(_c.time))
    names = {row.time: row.name for row in db.execute(select(gold_names))}

    def run_of(time: int) -> object:
        name = names.get(time, "")
        return name if name and not name.startswith(FROM_RATERS.lower()) else time

    ends = [max(run) for _, run in groupby(times, run_of)]
    return [
        LabelSource(
            f"{GOLD}@{number}",
            f"Gold, version {number} ({names.get(time) or format(moment(time), '%d %b %Y')})",
            SourceKind.GOLD,
            time,
        )
        for number, time in enumerate(ends, 1)
    ]


def list_sources(project: Project) -> list[LabelSource]:
    with project.reading() as db:
        versions = _gold_versions(db)
        reviewed = select(reviews.c.rater).where(reviews.c.finished.is_not(None))
        raters = sorted(db.scalars(reviewed.distinct()))
    latest = replace(LATEST_GOLD, title=f"Gold (latest, version {len(versions)})")
    return [
        *[latest] * bool(versions),
        *(
            LabelSource(f"{MODEL}:{name}", f"Model {name}", SourceKind.MODEL)
            for name in model_names(project)
        ),
        *(LabelSource(name, name, SourceKind.RATER) for name in raters),
        *reversed(versions),
    ]


def find_source(project: Project, name: str) -> LabelSource:
    sources = list_sources(project)
    exact = [source for source in sources if source.name == name]
    alike = [
        s for s in sources if name.casefold() in (s.name.casefold(), s.kind == MODEL and MODEL)
    ]
    if not exact + alike:
        listed = ", ".join(source.name for source in sources if source.until is None) or "none"
        raise InputError(f"{project.path.name} has no labels from {name}. It has: {listed}.")
    return (exact + alike)[0]


def labels_from(
    project: Project, source: LabelSource, keys: Sequence[int], with_sentences: bool = True
) -> dict[int, Annotation | Prediction]:
    """An annotation's `seen` is all of its past, so that it can travel alone."""
    with project.reading() as db:
        if source.kind is SourceKind.MODEL:
            return dict(rows.load_predictions(db, keys, source.model))
        name = GOLD if source.kind is SourceKind.GOLD else source.name
        wanted = _c.source == name
        if source.until is not None:
            wanted &= _c.time <= source.until
        query = select(annotations).where(_c.post.in_(keys), wanted | (_c.status == Status.UNDO))
        by_post: dict[int, list[Annotation]] = {}
        for row in db.execute(query).all():
            by_post.setdefault(row.post, []).append(rows.annotation_of(row, with_sentences))
    histories = {key: Annotations(found) for key, found in by_post.items()}
    return {
        key: history.portable(labels)
        for key, history in histories.items()
        if (labels := history.labels_of(name))
        and (labels.labels.assessed or not labels.is_consensus)
    }


def answer_of(given: Annotation | Prediction, group: str, codebook: Codebook) -> Answer:
    if isinstance(given, Prediction):
        return Answer.of_prediction(given, group)
    return Answer(given.labels, group, knows=codebook.own_factors_at(given.codebook))


def post_heads(project: Project) -> dict[int, Post]:
    """Every post's id and author, without its text."""
    with project.reading() as db:
        listed = db.execute(select(posts.c.key, posts.c.id, posts.c.author))
        return {key: Post(name, "", author) for key, name, author in listed}


def all_labels(
    project: Project, source: LabelSource, keys: Iterable[int]
) -> dict[int, Annotation | Prediction]:
    """Without the factors' sentences."""
    found = (
        labels_from(project, source, chunk, with_sentences=False) for chunk in rows.chunks(keys)
    )
    return {key: given for chunk in found for key, given in chunk.items()}


def answers_from(project: Project, source: LabelSource) -> dict[str, Answer]:
    heads = post_heads(project)
    return {
        heads[key].id: answer_of(given, heads[key].group, project.codebook)
        for key, given in all_labels(project, source, heads).items()
    }
