"""The sources of labels in a project: gold and its versions, models, and raters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import from_json
from sqlalchemy import Row, select

from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import GOLD, MODEL, Annotation, Post
from trident_core.metrics.tally import Answer
from trident_core.project.schema import annotations, moment, posts, predictions
from trident_core.project.store import CONFIRMED, Project, annotation_of

_c = annotations.c


@dataclass(frozen=True)
class LabelSource:
    """`name` is what the command line takes: gold, gold@2, model:ID or a rater's name."""

    name: str
    title: str
    kind: Literal["gold", "model", "rater"]
    until: int | None = None

    @property
    def model(self) -> str:
        return self.name.removeprefix(f"{MODEL}:")


def model_names(project: Project) -> list[str]:
    """The model last used comes first."""
    with project.reading() as db:
        names = db.scalars(select(predictions.c.model).distinct()).all()
    current = project.setting("model")
    return sorted(names, key=lambda name: (name != current, name.startswith("imported"), name))


def list_sources(project: Project) -> list[LabelSource]:
    """Each import of gold labels, and each adjudication, makes a version of gold."""
    with project.reading() as db:
        times = db.scalars(
            select(_c.time).where(_c.source == GOLD).distinct().order_by(_c.time)
        ).all()
        reviewed = select(_c.source).where(_c.latest, _c.status == CONFIRMED, _c.source != GOLD)
        raters = sorted(db.scalars(reviewed.distinct()))
    versions = [
        LabelSource(f"{GOLD}@{n}", f"Gold, version {n} ({moment(time):%d %b %Y})", "gold", time)
        for n, time in enumerate(times, 1)
    ]
    return [
        *([LabelSource(GOLD, f"Gold (latest, version {len(times)})", "gold")] if times else []),
        *(
            LabelSource(f"{MODEL}:{name}", f"Model {name}", "model")
            for name in model_names(project)
        ),
        *(LabelSource(name, name, "rater") for name in raters),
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


def _rows(project: Project, source: LabelSource, keys: Sequence[int] | None) -> Iterator[Row[Any]]:
    """Later rows of a post supersede earlier ones."""
    table = predictions if source.kind == "model" else annotations
    query = select(table, posts.c.id, posts.c.author).join(posts)
    if source.kind == "model":
        query = query.where(predictions.c.model == source.model)
    elif source.until is not None:
        query = query.where(_c.source == GOLD, _c.time <= source.until).order_by(_c.time, _c.uid)
    else:
        query = query.where(_c.source == source.name, _c.latest)
        query = query.where(_c.status == CONFIRMED) if source.kind == "rater" else query
    with project.reading() as db:
        yield from db.execute(query if keys is None else query.where(table.c.post.in_(keys)))


def labels_from(
    project: Project, source: LabelSource, keys: Sequence[int]
) -> dict[int, Annotation | Prediction]:
    if source.kind == "model":
        return {
            r.post: Prediction.from_json(from_json(r.body)) for r in _rows(project, source, keys)
        }
    return {row.post: annotation_of(row) for row in _rows(project, source, keys)}


def answers_from(project: Project, source: LabelSource) -> dict[str, Answer]:
    answers = {}
    for row in _rows(project, source, None):
        group = Post(row.id, "", row.author).group
        data = from_json(row.body if source.kind == "model" else row.labels)
        data.pop("factor_evidence", None)  # no score reads it, and it is most of the work
        if source.kind == "model":
            answers[row.id] = Answer.of_prediction(Prediction.from_json(data), group)
        else:
            answers[row.id] = Answer(Labels.from_json(data), group)
    return answers
