"""Posts by what stands of them."""

from datetime import UTC, datetime

from sqlalchemy import select

from trident_core.domain.case import Case
from trident_core.project.storage import schema
from trident_core.project.store import Project


def differing_cases(project: Project) -> list[Case]:
    """Posts whose decisions differ and wait for a ruling, the widest gap first."""
    stands = schema.standings.c
    with project.reading() as db:
        keys = db.scalars(select(stands.post).where(stands.differing)).all()

    def gap(case: Case) -> tuple[int, str]:
        levels = [each.labels.level or 0 for each in case.standing.differing]
        return min(levels) - max(levels), case.post.id

    return sorted((case for case in project.cases(keys) if case.standing.differing), key=gap)


def followed_cases(project: Project, model: str | None, closed_too: bool = False) -> list[Case]:
    """Posts with an action: open ones first, the soonest due on top."""
    stands = schema.standings.c
    with project.reading() as db:
        ever = select(schema.actions.c.post).distinct()
        keys = db.scalars(
            ever if closed_too else select(stands.post).where(stands.weight > 0)
        ).all()

    def pressing(case: Case) -> tuple[bool, datetime, str]:
        action = case.standing.actions[0]
        return not action.is_open, action.due or datetime.max.replace(tzinfo=UTC), case.post.id

    return sorted(
        (case for case in project.cases(keys, model) if case.standing.actions), key=pressing
    )
