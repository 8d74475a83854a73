"""The raters' labels that count, towards agreement and gold."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select

from trident_core.domain.annotations import GOLD, Annotation, person_and_round
from trident_core.project.lessons import Role
from trident_core.project.sources import (
    LATEST_GOLD,
    LabelSource,
    SourceKind,
    labels_from,
    list_sources,
)
from trident_core.project.storage import schema
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project
from trident_core.study.groups import Group, Kind, list_groups

Votes = dict[str, dict[int, Annotation]]  # by person, then by post


@dataclass(frozen=True)
class Scope:
    """A set narrows the posts. A round narrows the labels too, to those given in it."""

    group: Group | None = None
    blind_only: bool = False

    @property
    def round_name(self) -> str:
        return self.group.name if self.group and self.group.kind is Kind.ROUND else ""

    def holds(self, key: int) -> bool:
        return self.group is None or self.group.roles.get(key) is Role.TASK

    def counts(self, annotation: Annotation) -> bool:
        return annotation.blind or not self.blind_only or annotation.source == GOLD

    def __str__(self) -> str:
        return (
            self.group.title if self.group else "All posts"
        ) + ", blind labels only" * self.blind_only


def annotations_of(
    project: Project, source: str, keys: Iterable[int] | None = None
) -> dict[int, Annotation]:
    """Gold's or a rater's own labels, for these posts or for all."""
    if keys is None:
        with project.reading() as db:
            said = schema.annotations.c
            keys = db.scalars(select(said.post).where(said.source == source).distinct()).all()
    whose = LATEST_GOLD if source == GOLD else LabelSource(source, source, SourceKind.RATER)
    found = (labels_from(project, whose, chunk) for chunk in chunks(sorted(keys)))
    return {key: a for chunk in found for key, a in chunk.items() if isinstance(a, Annotation)}


def votes_in(project: Project, scope: Scope) -> Votes:
    """Each person counts once for a post: by their latest round, where there were several."""
    rounds = {group.name: group for group in list_groups(project, Kind.ROUND)}
    order = {name: place for place, name in enumerate(rounds, 1)}
    sources = [each.name for each in list_sources(project) if each.kind is SourceKind.RATER]
    votes: Votes = {}
    for source in sorted(sources, key=lambda name: order.get(person_and_round(name)[1], 0)):
        person, round_name = person_and_round(source)
        if scope.round_name in ("", round_name):
            own_round = Scope(rounds.get(round_name))
            votes.setdefault(person, {}).update(
                (key, each)
                for key, each in annotations_of(project, source).items()
                if scope.holds(key) and own_round.holds(key) and scope.counts(each)
            )
    return {person: votes[person] for person in sorted(votes) if votes[person]}


def by_post(votes: Votes) -> dict[int, list[Annotation]]:
    found: dict[int, list[Annotation]] = {}
    for given in votes.values():
        for key, each in given.items():
            found.setdefault(key, []).append(each)
    return found


def questions_in(project: Project, scope: Scope) -> list[int]:
    """Posts that a rater marked as unsure, confirmed or not, and that have no ruling."""
    with project.reading() as db:
        said = schema.annotations.c
        keys = db.scalars(select(said.post).where(said.unsure).distinct()).all()
    return [
        case.key
        for case in project.cases([key for key in keys if scope.holds(key)])
        if not case.ruling and any((last := case.last_of(s)) and last.unsure for s in case.sources)
    ]
