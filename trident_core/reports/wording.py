"""How times, decisions and actions are put into words, in reports and the window alike."""

from datetime import UTC, datetime, time, timedelta

from trident_core.domain.annotations import Annotation
from trident_core.domain.case import Case
from trident_core.domain.followups import Action, ActionKind
from trident_core.domain.posts import Post, first_id, now
from trident_core.project.settings import Settings

NO_DIAGNOSIS = (
    "The model only suggests. Its output is no diagnosis, Indicator does not mean safe, "
    "and this app contacts nobody."
)


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def clock(moment: datetime | None) -> str:
    """In this machine's zone."""
    return f"{day(moment.astimezone())}, {moment.astimezone():%H:%M}" if moment else ""


def hour_or_day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local:%H:%M}" if local.date() == now().astimezone().date() else day(local)


def written(moment: datetime | None) -> str:
    """A post's time. Midnight in UTC is how a bare date is stored, and it has no hour to show."""
    if moment and moment.astimezone(UTC).time() == time():
        return day(moment)
    try:
        return clock(moment)
    except (OverflowError, OSError, ValueError):  # Windows has no zones before 1970
        return day(moment) if moment else ""


def duration(span: timedelta) -> str:
    minutes = max(0, span // timedelta(minutes=1))
    if minutes < 100:
        return f"{minutes} min"
    hours = minutes // 60
    return (
        f"{hours} h"
        if hours < 48
        else f"{hours // 24} d"
        if hours < 17_520
        else f"{hours // 8_766} y"
    )


def person_name(post: Post) -> str:
    return post.author or f"No author ({first_id(post.id)})"


def lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))


def annotation_line(annotation: Annotation) -> str:
    summary = annotation.labels.summary
    if annotation.is_screening:
        return f"{annotation.rater} screened it"
    if annotation.status.unfinished:
        return f"{annotation.rater} raised it to {summary}, unconfirmed"
    verb = (
        "adjudicated" if annotation.is_ruling else "decided" if annotation.is_decision else "gave"
    )
    return f"{annotation.rater} {verb} {summary}"


def standing_line(case: Case) -> str:
    """A post's level in words that tell a decision from a suggestion."""
    if (level := case.labels.level) is None:
        return "Not scored"
    urgent = ", urgent" if case.labels.urgent else ""
    return f"{level.label} ({'decided' if case.standing.decision else 'suggested'}){urgent}"


def due_in(due: datetime) -> str:
    left = due - now()
    return f"in {duration(left)}" if left > timedelta() else f"{duration(-left)} overdue"


def action_line(action: Action, current: bool = True) -> str:
    if action.kind is ActionKind.MOVED:
        return "Followed up at another of their posts"
    parts = [action.kind.capitalize(), action.owner if action.is_open else action.outcome]
    if current and action.is_open and action.due:
        parts.append(f"{'OVERDUE since' if action.overdue(now()) else 'due'} {clock(action.due)}")
    return " · ".join(filter(None, parts))


def action_entry(action: Action) -> str:
    note = f": {action.note}" if action.note else ""
    return f"{clock(action.time)} · {action.by} recorded “{action.kind}”{note}"


def clash_line(case: Case) -> str:
    """Actions that were recorded without sight of the one that stands."""
    actions = case.standing.actions
    clashing = [
        f"{a.by} recorded “{a.kind}”" for a in actions if a.kind.weight < actions[0].kind.weight
    ]
    return f"Clash: {' and '.join(clashing)} without having seen this." if clashing else ""


def site_guidance(settings: Settings) -> str:
    """The site's own words, for whoever escalates."""
    texts = {"Contacts": settings.contacts, "Protocol": settings.protocol}
    parts = [f"{title}: {text}" for title, text in texts.items() if text]
    missing = (
        "Your site's protocol and contacts will show here. Type them in from the Project menu."
    )
    return "\n".join([*(parts or [missing]), "This app contacts nobody. You need to."])
