"""The trail of who did what and when. It holds facts, never content."""

from collections.abc import Iterator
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


def export_trail(project: Project, path: Path, by: str) -> None:
    with replacing(path) as draft:
        write_table(draft, chain([list(COLUMNS)], trail(project)))
    log(project, by, "export", "the audit trail")
