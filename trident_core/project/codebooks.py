"""The versions of a project's codebook."""

from collections.abc import Collection

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select, update

from trident_core.domain.codebook import Codebook
from trident_core.domain.site_codebook import next_version, without_examples
from trident_core.project import audit
from trident_core.project.settings import Settings, write_settings
from trident_core.project.storage.schema import codebooks
from trident_core.project.store import Project

_JSON = TypeAdapter(Codebook)


def store_codebook(project: Project, db: Connection, changed: Codebook, by: str) -> Settings:
    """Gives the settings to adopt once the transaction has ended."""
    before = project.codebook
    if (codebook := next_version(before, changed)) is before:
        return project.settings
    settings = project.settings.model_copy(update={"codebook": codebook})
    db.execute(
        insert(codebooks), {"version": before.version, "body": _JSON.dump_json(before).decode()}
    )
    write_settings(db, settings)
    audit.record(db, by, "codebook", f"version {codebook.version}")
    return settings


def change_codebook(project: Project, changed: Codebook, by: str) -> None:
    with project.writing() as db:
        settings = store_codebook(project, db, changed, by)
    project.settings = settings


def codebook_versions(project: Project) -> list[Codebook]:
    """The newest first."""
    with project.reading() as db:
        earlier = db.scalars(select(codebooks.c.body).order_by(codebooks.c.version.desc())).all()
    return [project.codebook, *map(_JSON.validate_json, earlier)]


def erase_earlier_examples(db: Connection, post_ids: Collection[str]) -> None:
    for version, body in db.execute(select(codebooks)).all():
        kept = without_examples(_JSON.validate_json(body), post_ids.__contains__)
        db.execute(
            update(codebooks).filter_by(version=version).values(body=_JSON.dump_json(kept).decode())
        )
