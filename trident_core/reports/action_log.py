"""Every action ever recorded, one on each row, as CSV."""

from collections.abc import Iterator
from pathlib import Path

from trident_core.domain.case import Case
from trident_core.domain.files import replacing
from trident_core.domain.history import History
from trident_core.domain.posts import Record, iso
from trident_core.exchange.formats.delimited import write_table
from trident_core.exchange.redaction import Redaction
from trident_core.project import audit
from trident_core.project.listings import acted_keys
from trident_core.project.store import Project

COLUMNS = (
    "time",
    "author",
    "post",
    "action",
    "by",
    "owner",
    "due",
    "outcome",
    "level",
    "urgent",
    "state",
    "note",
)


def _rows(project: Project, case: Case, pseudonymise: bool) -> Iterator[list[str]]:
    post = Redaction(pseudonymise=pseudonymise).apply(Record(case.post), project.secret).post
    live = History(case.actions).live
    for action in (each for each in case.actions if not each.undoes):
        state = (
            "stands"
            if action in case.standing.actions
            else "replaced"
            if action in live
            else "withdrawn"
        )
        yield [
            iso(action.time.replace(microsecond=0)),
            post.author or "",
            post.id,
            action.kind.value,
            action.by,
            action.owner,
            iso(action.due.replace(microsecond=0)) if action.due else "",
            action.outcome or "",
            "" if action.level is None else action.level.label,
            str(action.urgent).lower(),
            state,
            "" if pseudonymise else action.note,  # a note often names the person
        ]


def export_action_log(project: Project, path: Path, by: str, pseudonymise: bool) -> int:
    """The oldest first. Returns the number of actions."""
    cases = project.cases(acted_keys(project))
    rows = [row for case in cases for row in _rows(project, case, pseudonymise)]
    with replacing(path) as draft:
        write_table(draft, [list(COLUMNS), *sorted(rows, key=lambda row: row[0])])
    audit.log(project, by, "export", f"the action log{', pseudonymised' * pseudonymise}")
    return len(rows)
