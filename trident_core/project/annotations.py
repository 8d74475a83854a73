"""Appends annotations and actions. Nothing here overwrites or deletes."""

from dataclasses import dataclass, replace

from sqlalchemy import func, insert, select

from trident_core.domain.annotations import Annotation
from trident_core.domain.followups import Action
from trident_core.domain.history import new_uid
from trident_core.project import audit
from trident_core.project.storage import derived, rows, schema
from trident_core.project.store import Project


@dataclass(frozen=True)
class Step:
    """An edit of a post. An `event` also goes in the audit trail."""

    key: int
    edit: Annotation | Action
    event: str = ""


def append(project: Project, *steps: Step) -> None:
    """Saves the edits with what now stands, all of them or none."""
    with project.writing() as db:
        for step in steps:
            key, edit = step.key, replace(step.edit, uid=step.edit.uid or new_uid())
            if isinstance(edit, Action):
                table, row, topic = schema.actions, rows.action_row(key, edit), audit.ACTION
            else:
                table, row, topic = (
                    schema.annotations,
                    rows.annotation_row(key, edit),
                    audit.DECISION,
                )
            # Times decide nothing, but a clock set back should not shuffle a post's history.
            last = db.scalar(select(func.max(table.c.time)).where(table.c.post == key)) or 0
            db.execute(insert(table), row | {"time": max(row["time"], last + 1)})
            if step.event:
                audit.record(db, row["by"], topic, step.event, key)
        derived.refresh(db, {step.key for step in steps}, project.codebook)
