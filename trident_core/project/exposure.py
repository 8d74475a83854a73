"""Who has been shown a suggestion for a post, and which posts a model has learnt from."""

from collections.abc import Iterable

from sqlalchemy import Table, insert, literal, select

from trident_core.project.storage import schema
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project

EXPORTED_AS_GOLD = ""


def _note(project: Project, table: Table, keys: Iterable[int], name: str) -> None:
    posts = schema.posts.c
    with project.writing() as db:
        for chunk in chunks(keys):
            rows = select(posts.key, literal(name)).where(posts.key.in_(chunk))
            db.execute(insert(table).prefix_with("OR IGNORE").from_select(list(table.c), rows))


def note_shown(project: Project, keys: Iterable[int], person: str) -> None:
    _note(project, schema.shown, keys, person)


def was_shown(project: Project, key: int, person: str) -> bool:
    with project.reading() as db:
        return (
            db.execute(select(schema.shown).filter_by(post=key, person=person)).first() is not None
        )


def note_taught(project: Project, keys: Iterable[int], model: str) -> None:
    _note(project, schema.taught, keys, model)


def taught_keys(project: Project, model: str) -> set[int]:
    with project.reading() as db:
        return set(db.scalars(select(schema.taught.c.post).where(schema.taught.c.model == model)))
