"""Appends annotations and actions. Nothing here overwrites or deletes."""

from dataclasses import replace

from sqlalchemy import func, insert, select

from trident_core.domain.annotations import Annotation
from trident_core.domain.followups import Action
from trident_core.domain.history import new_uid
from trident_core.project import audit
from trident_core.project.storage import derived, rows, schema
from trident_core.project.store import Project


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
