"""Appends annotations and actions. Nothing here overwrites or deletes."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import func, insert, select

from trident_core.domain.annotations import GOLD, MODEL, Annotation
from trident_core.domain.case import Case
from trident_core.domain.errors import InputError
from trident_core.domain.followups import Action
from trident_core.domain.history import new_uid
from trident_core.project import audit
from trident_core.project.storage import derived, rows, schema
from trident_core.project.store import Project


def check_rater_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise InputError("A reviewer needs a name.")
    if name.casefold().split("@")[0].split(":")[0] in (GOLD, MODEL):
        raise InputError(f"“{name}” is kept for gold labels or the model. Choose another name.")
    return name


def append(project: Project, key: int, edit: Annotation | Action, event: str = "") -> None:
    """Saves an edit with what now stands. An `event` also goes in the audit trail."""
    edit = replace(edit, uid=edit.uid or new_uid())
    if isinstance(edit, Action):
        table, row, topic = schema.actions, rows.action_row(key, edit), "action"
    else:
        table, row, topic = schema.annotations, rows.annotation_row(key, edit), "decision"
    with project.writing() as db:
        # Times decide nothing, but a clock set back should not shuffle a post's history.
        last = db.scalar(select(func.max(table.c.time)).where(table.c.post == key)) or 0
        db.execute(insert(table), row | {"time": max(row["time"], last + 1)})
        derived.refresh(db, [key], project.codebook)
        if event:
            audit.record(db, row["by"], topic, event, key)


def differing_cases(project: Project) -> list[Case]:
    """Posts whose decisions differ and wait for a ruling, the widest gap first."""
    stands = schema.standings.c
    with project.reading() as db:
        keys = db.scalars(select(stands.post).where(stands.differing)).all()

    def gap(case: Case) -> tuple[int, str]:
        levels = [each.labels.level or 0 for each in case.standing.differing]
        return min(levels) - max(levels), case.post.id

    return sorted(project.cases(keys), key=gap)


def followed_cases(project: Project, model: str | None, closed_too: bool = False) -> list[Case]:
    """Posts with an action: open ones first, the soonest due on top."""
    stands = schema.standings.c
    with project.reading() as db:
        wanted = stands.acted_on if closed_too else stands.followed
        keys = db.scalars(select(stands.post).where(wanted)).all()

    def pressing(case: Case) -> tuple[bool, datetime, str]:
        action = case.standing.actions[0]
        return not action.is_open, action.due or datetime.max.replace(tzinfo=UTC), case.post.id

    return sorted(project.cases(keys, model), key=pressing)
