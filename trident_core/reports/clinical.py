"""The handover sheet and the one-author summary. Both keep suggestions apart from decisions."""

from collections.abc import Sequence

from trident_core.domain.case import Case
from trident_core.domain.codebook import Codebook, Level
from trident_core.domain.followups import ActionKind
from trident_core.domain.history import History
from trident_core.domain.labels import Labels
from trident_core.domain.text import counted
from trident_core.domain.triage import percent
from trident_core.metrics.tables import Table
from trident_core.project.listings import followed_cases
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project
from trident_core.project.unfinished import Form, list_unfinished
from trident_core.reports.document import Document
from trident_core.reports.wording import (
    action_line,
    annotation_line,
    clash_line,
    clock,
    day,
    site_guidance,
)
from trident_core.review.queue import NOT_SCORED, QueueFilter, QueueIndex, Show

MOST_LISTED = 40
TIMELINE_COLUMNS = 10
_HEADER = ["Post", "Decision (a person)", "Suggestion (the model)", "Follow-up"]
_WIDTHS = (13, 38, 24, 25)


def _lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))


def _row(case: Case, with_text: bool) -> list[str]:
    def details(labels: Labels) -> str:
        phrases = [f"“{span.text}”" for span in labels.evidence or ()] if with_text else []
        return _lines(*phrases, ", ".join(labels.factors or ()))

    standing, post = case.standing, case.post
    decided = ["Not reviewed"]
    if decision := standing.decision:
        decided = [standing.labels.summary, details(decision.labels)]
    decided += ["Decisions differ."] if standing.differing else []
    for each in case.before_a_ruling:
        decided += [
            f"{annotation_line(each)}, {clock(each.time)}",
            each.note and f"Note: {each.note}",
        ]

    suggested = "Not scored"
    if case.prediction and case.suggested.level is not None:
        suggested = _lines(
            f"Suggests {case.suggested.summary}",
            f"Behavior or Attempt: {percent(case.prediction.severe_chance or 0)}",
            "" if decision else details(case.suggested),
        )
    action = standing.action
    notes = [f"{each.by}: {each.note}" for each in History(case.actions).live if each.note]
    return [
        _lines(post.author, post.id, day(post.time) if post.time else ""),
        _lines(*decided),
        suggested,
        _lines(action_line(action), *notes, clash_line(case)) if action else "None recorded",
    ]


def handover_sheet(project: Project, index: QueueIndex, by: str, with_text: bool) -> Document:
    document = Document(f"Handover: {project.path.stem}", by)
    following = followed_cases(project, index.model)
    keys = index.select(QueueFilter())
    undecided, unattended = index.decided_level < 0, ~index.attended
    document.paragraph(
        f"{counted(len(following), 'open follow-up')}. {int(undecided[keys].sum()):,} of "
        f"{counted(len(keys), 'post')} not reviewed, {len(index.waiting()):,} still "
        "waiting for the model."
    )
    rows = [_row(case, with_text) for case in following]
    document.table(Table("Open follow-ups, soonest first", _HEADER, rows), _WIDTHS)
    _list_unfinished_actions(document, project)

    unlisted = ~index.showing(Show.FOLLOWED)
    for title, wanted in {
        "Urgent, with no action since": index.showing(Show.URGENT) & unattended,
        "Raised, unconfirmed": index.showing(Show.RAISED),
        "Decisions differ, and one is Behavior, Attempt or urgent": index.showing(Show.DIFFERING)
        & ((index.decided_level >= Level.BEHAVIOR) | index.showing(Show.URGENT)),
        "Decided as Behavior or Attempt, with no action since": unattended
        & (index.decided_level >= Level.BEHAVIOR),
        "Not reviewed, and suggested as Behavior or Attempt": (unattended & undecided)
        & (index.model_level >= Level.BEHAVIOR),
        "Not reviewed, and the model could not score them": (unattended & undecided)
        & (index.model_level == NOT_SCORED),
    }.items():
        found = keys[(wanted & unlisted)[keys]].tolist()
        unlisted[found[:MOST_LISTED]] = False
        rows = [_row(case, with_text) for case in project.cases(found[:MOST_LISTED], index.model)]
        if_empty = "Only posts that are listed above." if wanted[keys].any() else "None."
        document.table(Table(title, _HEADER, rows), _WIDTHS, if_empty)
        if len(found) > MOST_LISTED:
            more = f"These are the first {MOST_LISTED} of {len(found):,}. The app has the rest."
            document.paragraph(more, muted=True)
    document.paragraph("A post is listed once, under the first heading that fits it.", muted=True)
    if any(case.standing.actions[0].kind is ActionKind.ESCALATED for case in following):
        document.heading("For escalations")
        document.paragraph(site_guidance(project.settings))
    return document


def _list_unfinished_actions(document: Document, project: Project) -> None:
    rows = [
        [project.case(each.key).post.id, each.reviewer, each.content["kind"], each.content["note"]]
        for each in list_unfinished(project)
        if each.form is Form.ACTION and each.key is not None
    ]
    if rows:
        header = ["Post", "Begun by", "Action", "Note so far"]
        document.table(Table("Actions begun, and not recorded", header, rows), (17, 20, 18, 45))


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
    dates = [day(c.post.time).rsplit(" ", 1)[0] if c.post.time else c.post.id[:8] for c in cases]
    return Table(f"Timeline, from {cases[0].post.id}", ["", *dates], rows)


def author_summary(
    project: Project, index: QueueIndex, key: int, by: str, with_text: bool
) -> Document:
    cases = project.cases(index.history_of(key).tolist(), index.model)
    document = Document(f"Summary of {cases[0].post.author or 'a post with no author'}", by)
    for stretch in chunks(cases[-MOST_LISTED:], TIMELINE_COLUMNS):
        document.table(_timeline(stretch, project.codebook))
    document.paragraph("● is a person's decision, and ○ the model's suggestion.", muted=True)
    rows = [_row(case, with_text) for case in cases]
    document.table(Table(counted(len(cases), "post"), _HEADER, rows), _WIDTHS)
    for case in cases if with_text else ():
        document.heading(case.post.id)
        document.paragraph(case.post.text or "(no text)")
    return document
