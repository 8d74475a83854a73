"""The only gold in a packet: practice posts, and rulings that go back to the raters."""

from dataclasses import dataclass, field
from enum import StrEnum

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, insert, select

from trident_core.domain.labels import Labels
from trident_core.project.storage.schema import lessons


class Role(StrEnum):
    """What a post is for, in a round. Only tasks count towards agreement and gold."""

    TASK = "task"
    CHECK = "check"
    PRACTICE = "practice"
    RULING = "ruling"


@dataclass(frozen=True)
class Lesson:
    role: Role
    labels: Labels
    reason: str = field(default="", repr=False)
    codebook: int = 0  # the version under which its labels were given


def add_lesson(db: Connection, key: int, lesson: Lesson) -> None:
    labels = to_json(lesson.labels.to_json()).decode()
    db.execute(insert(lessons).values(vars(lesson) | {"post": key, "labels": labels}))


def load_lessons(db: Connection) -> dict[int, Lesson]:
    return {
        row.post: Lesson(
            Role(row.role), Labels.from_json(from_json(row.labels)), row.reason, row.codebook
        )
        for row in db.execute(select(lessons))
    }
