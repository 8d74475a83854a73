"""Half-filled forms, kept in the project so that they outlast a lock or a crash."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import delete, insert, select

from trident_core.project.storage.schema import unfinished as table
from trident_core.project.store import Project


class Form(StrEnum):
    ACTION = "action"
    RULING = "ruling"
    SITE = "site"
    PASTE = "paste"
    HANDOVER = "handover"
    CODEBOOK = "codebook"


@dataclass(frozen=True)
class Unfinished:
    """`key` is the post that the form is about, if any. The form gives `content` its meaning."""

    form: Form
    reviewer: str
    key: int | None
    content: dict[str, Any]


def keep_unfinished(project: Project, each: Unfinished) -> None:
    """Replaces the earlier state of the same form. Empty content forgets it."""
    same = {"form": each.form.value, "reviewer": each.reviewer, "post": each.key}
    with project.writing() as db:
        db.execute(delete(table).filter_by(**same))
        if each.content:
            db.execute(insert(table), same | {"content": to_json(each.content).decode()})


def list_unfinished(project: Project) -> list[Unfinished]:
    with project.reading() as db:
        found = db.execute(select(table).order_by(table.c.key)).all()
    return [Unfinished(Form(r.form), r.reviewer, r.post, from_json(r.content)) for r in found]
