"""Appends annotations and actions. Nothing here overwrites or deletes."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, func, insert, select

from trident_core.domain.annotations import GOLD, Annotation
from trident_core.domain.followups import Action
from trident_core.domain.history import new_uid
from trident_core.project import audit
from trident_core.project.storage import derived, rows, schema
from trident_core.project.store import Project


@dataclass(frozen=True)
class Step:
    """An edit of a post. An `event` also goes in the audit trail. `version` names gold's."""

    key: int
    edit: Annotation | Action
    event: str = ""
    version: str = ""


def name_gold_version(db: Connection, name: str, time: int) -> int:
    """Gives the time to store with its gold: after all other gold, so that no number changes."""
    stored = schema.annotations.c
    last = db.scalar(select(func.max(stored.time)).where(stored.source == GOLD)) or 0
    time = max(time, last + 1)
    db.execute(insert(schema.gold_names).prefix_with("OR REPLACE"), {"time": time, "name": name})
    return time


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
            time = max(row["time"], last + 1)
            if step.version:
                time = name_gold_version(db, step.version, time)
            db.execute(insert(table), row | {"time": time})
            if step.event:
                audit.record(db, row["by"], topic, step.event, key)
        derived.refresh(db, {step.key for step in steps}, project.codebook)
