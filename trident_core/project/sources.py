"""The sources of labels in a project: gold and its versions, models, and raters."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select

from trident_core.domain.annotations import GOLD, MODEL, Annotation, Status
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.domain.standing import Annotations
from trident_core.metrics.tally import Answer
from trident_core.project.storage import rows
from trident_core.project.storage.schema import annotations, moment, posts, predictions, reviews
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


def model_names(project: Project) -> list[str]:
    """The model last used comes first."""
    with project.reading() as db:
        names = db.scalars(select(predictions.c.model).distinct()).all()
    current = project.settings.model
    return sorted(names, key=lambda name: (name != current, name.startswith("imported"), name))


def list_sources(project: Project) -> list[LabelSource]:
    """Each import of gold labels, and each adjudication, makes a version of gold."""
    with project.reading() as db:
        times = db.scalars(
            select(_c.time).where(_c.source == GOLD).distinct().order_by(_c.time)
        ).all()
        reviewed = select(reviews.c.rater).where(reviews.c.finished.is_not(None))
        raters = sorted(db.scalars(reviewed.distinct()))
    versions = [
        LabelSource(
            f"{GOLD}@{n}", f"Gold, version {n} ({moment(time):%d %b %Y})", SourceKind.GOLD, time
        )
        for n, time in enumerate(times, 1)
    ]
    return [
        *(
            [LabelSource(GOLD, f"Gold (latest, version {len(times)})", SourceKind.GOLD)]
            if times
            else []
        ),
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
    }


def answers_from(project: Project, source: LabelSource) -> dict[str, Answer]:
    with project.reading() as db:
        listed = db.execute(select(posts.c.key, posts.c.id, posts.c.author)).all()
    answers = {}
    for chunk in rows.chunks(listed):
        given = labels_from(project, source, [row.key for row in chunk], with_sentences=False)
        for key, name, author in chunk:
            if each := given.get(key):
                group = Post(name, "", author).group
                answers[name] = (
                    Answer.of_prediction(each, group)
                    if isinstance(each, Prediction)
                    else Answer(each.labels, group)
                )
    return answers
