"""The handover sheet and the one-author summary. Both keep suggestions apart from decisions."""

from PySide6.QtCore import QSize

from trident_app.reports.document import Document
from trident_app.session import Session
from trident_app.widgets.timeline import MOST_POINTS, Timeline, author_points
from trident_app.wording import action_line, clock, day, decision_line, level_name, site_guidance
from trident_core.domain.codebook import Level
from trident_core.domain.labels import Labels
from trident_core.domain.text import counted
from trident_core.domain.triage import percent
from trident_core.metrics.tables import Table
from trident_core.project.followup import followed_up
from trident_core.project.index import NOT_SCORED, QueueFilter
from trident_core.project.store import Case, chunks

MOST_LISTED = 40
_HEADER = ["Post", "Decision (a person)", "Suggestion (the model)", "Follow-up"]
_WIDTHS = (17, 28, 28, 27)


def _lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))


def _row(case: Case, with_text: bool) -> list[str]:
    def details(labels: Labels) -> str:
        phrases = [f"“{span.text}”" for span in labels.evidence or ()] if with_text else []
        return _lines(*phrases, ", ".join(labels.factors or ()))

    decided, suggested = "Not reviewed", "Not scored"
    if decision := case.decision:
        note = f"Note: {decision.note}" if decision.note else ""
        decided = _lines(
            f"{level_name(decision.labels)}, by {decision.rater}",
            clock(decision.time),
            details(decision.labels),
            note,
        )
    differing = (
        each for each in case.decisions if decision and each.labels.level != decision.labels.level
    )
    decided = _lines(decided, *(f"But {decision_line(each)}" for each in differing))
    if (prediction := case.prediction) and prediction.labels.level is not None:
        chance = f"Behavior or Attempt: {percent(prediction.severe_chance or 0)}"
        suggested = _lines(
            f"Suggests {prediction.labels.level.label}",
            chance,
            "" if decision else details(prediction.labels),
        )
    post = case.post
    action = (
        _lines(action_line(case.actions[-1]), case.actions[-1].note)
        if case.actions
        else "None recorded"
    )
    return [
        _lines(post.author, post.id, day(post.time) if post.time else ""),
        decided,
        suggested,
        action,
    ]


def handover_sheet(session: Session, with_text: bool) -> Document:
    index, project = session.index, session.project
    document = Document(f"Handover: {project.path.stem}", session.reviewer)
    following = followed_up(project, session.model)
    keys = index.select(QueueFilter(), session.cut)
    undecided = index.decided_level[keys] < 0
    document.paragraph(
        f"{counted(len(following), 'open follow-up')}. {int(undecided.sum()):,} of "
        f"{counted(len(keys), 'post')} not reviewed, {len(index.waiting()):,} still "
        "waiting for the model."
    )
    document.table(
        Table("Open follow-ups, soonest first", _HEADER, [_row(c, with_text) for c in following]),
        _WIDTHS,
    )

    unattended = ~index.acted_on[keys]
    for title, wanted in {
        "Decided as Behavior or Attempt, with no action recorded": index.decided_level[keys]
        >= Level.BEHAVIOR,
        "Not reviewed, and suggested as Behavior or Attempt": undecided
        & (index.model_level[keys] >= Level.BEHAVIOR),
        "Not reviewed, and the model could not score them": undecided
        & (index.model_level[keys] == NOT_SCORED),
    }.items():
        found = keys[wanted & unattended].tolist()
        rows = [_row(case, with_text) for case in project.cases(found[:MOST_LISTED], session.model)]
        document.table(Table(title, _HEADER, rows), _WIDTHS)
        if len(found) > MOST_LISTED:
            document.paragraph(
                f"These are the first {MOST_LISTED} of {len(found):,}. The app has the rest.",
                muted=True,
            )
    if any(case.actions[-1].kind == "escalated" for case in following):
        document.heading("For escalations")
        document.paragraph(site_guidance(project))
    return document


def author_summary(session: Session, key: int, with_text: bool) -> Document:
    keys = session.index.history_of(key).tolist()
    cases = [case for chunk in chunks(keys) for case in session.project.cases(chunk, session.model)]
    document = Document(
        f"Summary of {cases[0].post.author or 'a post with no author'}", session.reviewer
    )
    timeline = Timeline(detailed=True)
    timeline.set_points(author_points(session.index, keys[-1]))
    document.heading(
        "Timeline" if len(keys) <= MOST_POINTS else f"Timeline of the last {MOST_POINTS} posts"
    )
    document.paragraph(
        "Filled marks are people's decisions, outlined ones the model's suggestions, and ▲ a rise.",
        muted=True,
    )
    document.chart(timeline, QSize(640, timeline.height()))
    document.table(
        Table(counted(len(cases), "post"), _HEADER, [_row(c, with_text) for c in cases]), _WIDTHS
    )
    for case in cases if with_text else ():
        document.heading(case.post.id)
        document.paragraph(case.post.text or "(no text)")
    return document
