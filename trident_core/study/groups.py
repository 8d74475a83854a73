"""Saved sets and rounds: named groups of a project's posts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, delete, insert, select

from trident_core.domain.annotations import GOLD, MODEL
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post
from trident_core.metrics.queues import least_sure
from trident_core.project import audit
from trident_core.project.lessons import Role
from trident_core.project.sources import (
    LATEST_GOLD,
    all_labels,
    answers_from,
    find_source,
)
from trident_core.project.storage.rows import chunks
from trident_core.project.storage.schema import groups, members
from trident_core.project.store import Project
from trident_core.study.sampling import check_size, column_values, draw, value_in

MAX_NAME = 60
COLUMN_SAMPLE = 2_000


class Kind(StrEnum):
    SET = "set"
    ROUND = "round"


class Way(StrEnum):
    RANDOM = "at random"
    BY_COLUMN = "in proportion"
    LEAST_SURE = "where the model is least sure"


@dataclass(frozen=True)
class Group:
    key: int
    kind: Kind
    name: str
    about: str
    roles: Mapping[int, Role]

    def posts(self, role: Role = Role.TASK) -> list[int]:
        return [key for key, each in self.roles.items() if each is role]

    @property
    def title(self) -> str:
        return f"{self.kind.capitalize()}: {self.name}"


def list_groups(project: Project, kind: Kind | None = None) -> list[Group]:
    """The oldest first."""
    with project.reading() as db:
        found = []
        for row in db.execute(select(groups).order_by(groups.c.key)).all():
            if kind in (None, row.kind):
                listed = db.execute(
                    select(members).filter_by(group=row.key).order_by(members.c.post)
                )
                roles = {each.post: Role(each.role) for each in listed}
                found.append(Group(row.key, Kind(row.kind), row.name, row.about, roles))
    return found


def find_group(project: Project, kind: Kind, name: str) -> Group:
    known = list_groups(project, kind)
    for group in known:
        if group.name.casefold() == " ".join(name.split()).casefold():
            return group
    names = ", ".join(group.name for group in known) or "none"
    raise InputError(f"{project.path.name} has no {kind} called {name}. It has: {names}.")


def check_group_name(project: Project, kind: Kind, name: str) -> str:
    name = " ".join(name.split())
    if not name or len(name) > MAX_NAME or set(name) & set("[]"):
        raise InputError(f"A {kind} needs a name of at most {MAX_NAME} characters, with no [ or ].")
    if any(group.name.casefold() == name.casefold() for group in list_groups(project, kind)):
        raise InputError(f"There is a {kind} called {name} already.")
    return name


def store_group(
    db: Connection, kind: Kind, name: str, about: str, roles: Mapping[int, Role]
) -> None:
    key = db.execute(insert(groups).values(kind=kind, name=name, about=about)).lastrowid
    db.execute(
        insert(members),
        [{"group": key, "post": post, "role": role} for post, role in roles.items()],
    )


def delete_set(project: Project, group: Group) -> None:
    """Its posts and labels stay, and so does any round dealt from it."""
    with project.writing() as db:
        db.execute(delete(groups).filter_by(key=group.key, kind=Kind.SET))


def own_columns(project: Project) -> list[str]:
    """The files' other columns, from a spread of the posts."""
    keys = project.all_keys()
    posts = project.posts(keys[:: 1 + len(keys) // COLUMN_SAMPLE]).values()
    return sorted({name for post in posts for name in post.extra})


def _labelled_posts(project: Project, keys: list[int]) -> Iterator[tuple[Post, Labels]]:
    """With what people decided, or else gold, or else the model's suggestion."""
    for chunk in chunks(keys):
        for case in project.cases(chunk, project.settings.model):
            gold = case.history.labels_of(GOLD)
            yield (
                case.post,
                case.standing.labels.over(gold.labels if gold else Labels()).over(case.suggested),
            )


def draw_set(
    project: Project,
    name: str,
    size: int,
    seed: int,
    by: str,
    way: Way = Way.RANDOM,
    column: str = "",
    unused_only: bool = False,
    without_gold: bool = False,
) -> None:
    """`unused_only` leaves out the posts of earlier sets and rounds. No empty post is drawn."""
    name = check_group_name(project, Kind.SET, name)
    used = {key for group in list_groups(project) for key in group.roles} if unused_only else set()
    if without_gold:
        used |= all_labels(project, LATEST_GOLD, project.all_keys()).keys()
    pool = _labelled_posts(project, [key for key in project.all_keys() if key not in used])
    values = {p.id: value_in(column, p, labels) for p, labels in pool if p.text.strip()}
    if way is Way.LEAST_SURE:
        ranked = least_sure(answers_from(project, find_source(project, MODEL)), set())
        ids = [post for post in ranked if post in values][:size]
        check_size(size, len(ids))
        about = way.value
    elif way is Way.BY_COLUMN:
        ids, about = (
            draw(column_values(column, values), size, seed),
            f"{way} by {column}, seed {seed}",
        )
    else:
        ids, about = draw(dict.fromkeys(values, ""), size, seed), f"{way}, seed {seed}"
    about = f"Drawn from {len(values):,} {about}"
    keys = project.keys_of(ids)
    with project.writing() as db:
        store_group(db, Kind.SET, name, about, dict.fromkeys(keys, Role.TASK))
        audit.record(db, by, "set", f"{len(ids):,} posts {way}")
