"""What a row of the queue says of its post."""

from dataclasses import dataclass

from trident_app.shell.session import WindowSession
from trident_app.ui.wording import one_line
from trident_core.domain.annotations import Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.posts import now
from trident_core.domain.triage import needs_second_look
from trident_core.reports.wording import duration
from trident_core.review.editing import draft_of

_STATES = {Status.CONFIRMED: "✓ Reviewed", Status.SKIPPED: "Skipped", Status.DRAFT: "Edited"}


@dataclass(frozen=True)
class RowText:
    level: Level | None
    decided: bool
    title: str
    state: str
    name: str
    snippet: str
    alert: str = ""
    age: str = ""

    def __str__(self) -> str:
        kind = "" if self.level is None else "decided" if self.decided else "suggested"
        parts = (self.title, kind, self.alert, self.state, self.name, self.age, self.snippet)
        return ", ".join(filter(None, parts))


def _alert(case: Case) -> str:
    alerts = {
        "Urgent": case.labels.urgent,
        f"Raised to {case.raised.summary}, unconfirmed": case.raised.assessed,
        "Decisions differ": bool(case.standing.differing),
        "Actions clash": case.standing.actions_differ,
    }
    return " · ".join(alert for alert, applies in alerts.items() if applies)


def _state(session: WindowSession, case: Case) -> str:
    """What people have done with it, or else what sets it apart from its neighbours."""
    index, key, draft = session.index, case.key, draft_of(case, session.reviewer)
    if draft and draft.status is Status.DRAFT and draft.labels.assessed:
        return _STATES[Status.DRAFT]
    if own := _STATES.get(case.history.status_of(session.reviewer)):
        return own
    if session.blind:
        return ""
    if decision := case.standing.decision:
        return "Adjudicated" if decision.is_ruling else f"✓ {one_line(decision.rater, 14)}"
    sensitivity = session.project.settings.sensitivity
    remarks = {
        "Screened": case.standing.screenings and index.inbox.screened[key],
        "Watch phrase": key in index.inbox.watched,
        "New version": index.edited[key],
        "Begun": case.standing.drafts,
        "Second look": case.prediction and needs_second_look(case.prediction, sensitivity),
        "Past": case.labels.timing is Timing.PAST,
    }
    return next((remark for remark, applies in remarks.items() if applies), "")


def _snippet(session: WindowSession, case: Case) -> str:
    if session.preferences.reveal != "always":
        return "Text hidden"
    phrases = [f"“{one_line(span.text)}”" for span in (case.labels.evidence or ())[:3]]
    return " ".join(phrases) or one_line(case.post.text) or "(no text)"


def row_text(session: WindowSession, key: int) -> RowText:
    case, index = session.case(key), session.index
    post, level = case.post, case.labels.level
    if level is not None:
        title = level.label
    else:
        title = (
            "To label" if session.blind else "Not scored" if case.prediction else "Not scored yet"
        )
    sighted, decided = not session.blind, case.standing.decision is not None
    marks = (
        "⚑" if case.standing.followed or (sighted and len(index.inbox.causes(key)[0])) else "",
        "new," if sighted and not decided and session.shift.is_new(index, key) else "",
        duration(now() - post.time) if post.time else "",
    )
    return RowText(
        level,
        decided,
        title,
        _state(session, case),
        one_line(post.author or post.id, 40),
        _snippet(session, case),
        _alert(case),
        " ".join(filter(None, marks)).rstrip(","),
    )
