"""The summary of one author."""

from collections.abc import Sequence

from trident_core.domain.case import Case
from trident_core.domain.codebook import Codebook, Level
from trident_core.domain.followups import ActionKind
from trident_core.domain.history import History
from trident_core.domain.text import counted
from trident_core.metrics.tables import Table
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project
from trident_core.reports.document import Document
from trident_core.reports.posts import POST_HEADER, post_row
from trident_core.reports.wording import (
    action_entry,
    action_line,
    clash_line,
    lines,
    person_name,
    written,
)
from trident_core.review.queue import QueueIndex

MOST_CHARTED = 40
TIMELINE_COLUMNS = 10


def _follow_up(case: Case) -> str:
    if not (action := case.standing.action):
        return "None recorded"
    done = (each for each in History(case.actions).live if each.kind is not ActionKind.MOVED)
    return lines(action_line(action), *map(action_entry, done), clash_line(case))


def _timeline(cases: Sequence[Case], codebook: Codebook) -> Table:
    def mark(case: Case, has: bool) -> str:
        return "" if not has else "●" if case.standing.decision else "○"

    rows = [
        [level.label, *(mark(case, case.labels.level is level) for case in cases)]
        for level in reversed(Level)
    ]
    rows.append(["Timing", *(c.labels.timing.label if c.labels.timing else "" for c in cases)])
    for name in codebook.factor_names:
        marks = [mark(case, name in (case.labels.factors or ())) for case in cases]
        rows += [[name, *marks]] if any(marks) else []
    dates = [
        " ".join(written(c.post.time).split()[:2]) if c.post.time else c.post.id[:8] for c in cases
    ]
    return Table(f"Timeline, from {cases[0].post.id}", ["", *dates], rows)


def author_summary(
    project: Project, index: QueueIndex, key: int, by: str, with_text: bool
) -> Document:
    cases = project.cases(index.history_of(key).tolist(), index.model)
    document = Document(f"Summary of {person_name(cases[0].post)}", by)
    for stretch in chunks(cases[-MOST_CHARTED:], TIMELINE_COLUMNS):
        document.table(_timeline(stretch, project.codebook))
    document.paragraph("● is a person's decision, and ○ the model's suggestion.", muted=True)
    rows = [[*post_row(case, with_text), _follow_up(case)] for case in cases]
    document.table(
        Table(counted(len(cases), "post"), [*POST_HEADER, "Follow-up"], rows), (16, 33, 23, 28)
    )
    for case in cases if with_text else ():
        document.heading(case.post.id)
        document.paragraph(case.post.text or "(no text)")
    return document
