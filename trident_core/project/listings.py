"""Posts by what stands of them."""

from datetime import datetime

from sqlalchemy import select, union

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


def acted_keys(project: Project) -> list[int]:
    """Posts on which any action was ever recorded."""
    with project.reading() as db:
        return list(db.scalars(select(schema.actions.c.post).distinct()))


def keys_worked_on(project: Project, since: datetime) -> list[int]:
    said, done, start = schema.annotations.c, schema.actions.c, schema.stamp(since)
    query = union(
        select(said.post).where(said.time >= start, ~said.imported),
        select(done.post).where(done.time >= start),
    )
    with project.reading() as db:
        return list(db.scalars(query))
