"""The trail of who did what and when. It holds facts, never content."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

from sqlalchemy import Connection, func, insert, select

from trident_core.domain.files import replacing
from trident_core.domain.history import new_uid
from trident_core.domain.posts import iso, now
from trident_core.exchange.formats.delimited import write_table
from trident_core.project.storage.schema import audit, moment, posts, stamp
from trident_core.project.store import Project

COLUMNS = ("Time (UTC)", "Who", "Event", "Detail", "Post")
ACTION, DECISION = "action", "decision"
REST_BETWEEN_SHIFTS, USUAL_SHIFT = timedelta(hours=6), timedelta(hours=12)


def record(db: Connection, by: str, event: str, detail: str, post: int | None = None) -> None:
    row = {"time": stamp(now()), "by": by, "event": event, "detail": detail, "post": post}
    db.execute(insert(audit), {"uid": new_uid(), **row})


def log(project: Project, by: str, event: str, detail: str) -> None:
    with project.writing() as db:
        record(db, by, event, detail)


def log_report(project: Project, by: str, title: str, with_text: bool) -> None:
    log(project, by, "export", f"{title.lower()}, {'with' if with_text else 'without'} post text")


def trail(project: Project, limit: int | None = None) -> Iterator[list[str]]:
    """Rows under `COLUMNS`, newest first."""
    query = select(
        audit.c.time, audit.c.by, audit.c.event, audit.c.detail, func.coalesce(posts.c.id, "")
    )
    with project.reading() as db:
        for time, *rest in db.execute(
            query.outerjoin(posts).order_by(audit.c.time.desc()).limit(limit)
        ):
            yield [iso(moment(time).replace(microsecond=0)), *rest]


def shift_began(project: Project, by: str) -> datetime:
    """When the reviewer's present run of work began. With none, half a day ago."""
    query = select(audit.c.time).where(audit.c.by == by, audit.c.event.in_([ACTION, DECISION]))
    began = at = now()
    with project.reading() as db:
        for time in map(moment, db.scalars(query.order_by(audit.c.time.desc()))):
            if began - time > REST_BETWEEN_SHIFTS:
                break
            began = time
    # An edit is dated just before its line in the trail.
    return (
        at - USUAL_SHIFT
        if began == at
        else (began - timedelta(seconds=1)).replace(second=0, microsecond=0)
    )


def export_trail(project: Project, path: Path, by: str) -> None:
    with replacing(path) as draft:
        write_table(draft, chain([list(COLUMNS)], trail(project)))
    log(project, by, "export", "the audit trail")
