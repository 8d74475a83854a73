"""What was done about a post, by whom, and what is still open."""

from datetime import UTC, datetime

from sqlalchemy import func, insert, select

from trident_core.domain.errors import InputError
from trident_core.domain.triage import ACTIONS, OPEN_ACTIONS, Action
from trident_core.project import audit
from trident_core.project.schema import actions, stamp
from trident_core.project.store import Case, Project, chunks


def record_action(project: Project, key: int, action: Action) -> None:
    if action.kind not in ACTIONS:
        raise InputError(f"An action is one of: {', '.join(ACTIONS)}.")
    if action.is_open and not action.owner.strip():
        raise InputError("An open action needs an owner.")
    with project.writing() as db:
        last = db.scalar(select(func.max(actions.c.time)).where(actions.c.post == key)) or 0
        row = {
            "uid": audit.new_uid(),
            "post": key,
            "kind": action.kind,
            "by": action.by,
            "time": max(stamp(action.time), last + 1),
            "owner": action.owner.strip(),
            "due": action.due and stamp(action.due),
            "note": action.note,
        }
        db.execute(insert(actions), row)
        audit.record(db, action.by, "action", action.kind, key)


def latest_kinds(project: Project) -> dict[int, str]:
    query = select(actions.c.post, actions.c.kind).order_by(actions.c.time, actions.c.uid)
    with project.reading() as db:
        return {row.post: row.kind for row in db.execute(query)}


def followed_up(project: Project, model: str | None, closed_too: bool = False) -> list[Case]:
    """Posts with an action: open ones first, the soonest due on top."""
    keys = [
        key for key, kind in latest_kinds(project).items() if closed_too or kind in OPEN_ACTIONS
    ]
    cases = [case for chunk in chunks(keys) for case in project.cases(chunk, model)]
    never = datetime.max.replace(tzinfo=UTC)
    return sorted(
        cases, key=lambda c: (not c.actions[-1].is_open, c.actions[-1].due or never, c.post.id)
    )
