"""How times, decisions and actions are put into words, in reports and the window alike."""

from datetime import datetime

from trident_core.domain.annotations import Annotation
from trident_core.domain.case import Case
from trident_core.domain.codebook import Timing
from trident_core.domain.followups import Action
from trident_core.domain.posts import now
from trident_core.project.settings import Settings

NO_DIAGNOSIS = (
    "The model only suggests. Its output is no diagnosis, Indicator does not mean safe, "
    "and this app contacts nobody."
)


def day(moment: datetime) -> str:
    """A post's date, as its file gave it."""
    return f"{moment.day} {moment:%b %Y}"


def clock(moment: datetime | None) -> str:
    """The time of something done here, in this machine's zone."""
    return f"{day(moment.astimezone())}, {moment.astimezone():%H:%M}" if moment else ""


def annotation_line(annotation: Annotation) -> str:
    summary = annotation.labels.summary
    if annotation.status.unfinished:
        return f"{annotation.rater} raised it to {summary}, unconfirmed"
    verb = (
        "adjudicated" if annotation.is_ruling else "decided" if annotation.is_decision else "gave"
    )
    return f"{annotation.rater} {verb} {summary}"


def standing_line(case: Case) -> str:
    """A post's level in words that tell a decision from a suggestion."""
    level, timing = case.labels.level, case.labels.timing
    if level is None:
        return "Not scored"
    urgent = ", urgent" if timing is Timing.NOW else ""
    return f"{level.label} ({'decided' if case.standing.decision else 'suggested'}){urgent}"


def due_line(action: Action) -> str:
    return f"Overdue: {clock(action.due)}" if action.overdue(now()) else clock(action.due)


def action_line(action: Action, current: bool = True) -> str:
    parts = [action.kind.capitalize(), action.owner]
    if current and action.is_open and action.due:
        parts.append(due_line(action) if action.overdue(now()) else f"due {clock(action.due)}")
    return " · ".join(filter(None, parts))


def clash_line(case: Case) -> str:
    """Actions that were recorded without sight of the one that stands."""
    actions = case.standing.actions
    clashing = [
        f"{a.by} recorded “{a.kind}”" for a in actions if a.kind.weight < actions[0].kind.weight
    ]
    return f"Clash: {' and '.join(clashing)} without having seen this." if clashing else ""


def site_guidance(settings: Settings) -> str:
    """The site's own words, for whoever escalates."""
    texts = {"Protocol": settings.protocol, "Contacts": settings.contacts}
    parts = [f"{title}\n{text}" for title, text in texts.items() if text]
    missing = (
        "Your site's protocol and contacts will show here. Type them in from the Project menu."
    )
    return "\n\n".join([*(parts or [missing]), "This app contacts nobody. You need to."])
