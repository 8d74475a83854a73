"""How posts, times and decisions are put into words, the same everywhere."""

import re
import unicodedata
from datetime import datetime

from trident_core.domain.labels import Labels
from trident_core.domain.posts import Annotation, now
from trident_core.domain.triage import Action
from trident_core.project.store import ADJUDICATED, Case, Project

NO_DIAGNOSIS = (
    "The model only suggests. Its output is no diagnosis, Indicator does not mean safe, "
    "and this app contacts nobody."
)


_UNUSUAL = re.compile("[^ -~]")


def _if_visible(match: re.Match[str]) -> str:
    return "" if unicodedata.category(match[0]) in ("Mn", "Me", "Cc", "Cf") else match[0]


def one_line(text: str, length: int = 140) -> str:
    """Safe to lay out quickly, whatever the text holds."""
    composed = unicodedata.normalize("NFC", " ".join(text[: 4 * length].split()))
    line = _UNUSUAL.sub(_if_visible, composed)
    return line if len(line) <= length and len(text) <= 4 * length else line[:length].rstrip() + "…"


def day(moment: datetime) -> str:
    """A post's date, as its file gave it."""
    return f"{moment.day} {moment:%b %Y}"


def clock(moment: datetime | None) -> str:
    """The time of something done here, in this machine's zone."""
    return f"{day(moment.astimezone())}, {moment.astimezone():%H:%M}" if moment else ""


def level_name(labels: Labels, otherwise: str = "No level") -> str:
    return otherwise if labels.level is None else labels.level.label


def decision_line(decision: Annotation) -> str:
    verb = "adjudicated" if decision.status == ADJUDICATED else "decided"
    return f"{decision.rater} {verb} {level_name(decision.labels)}"


def standing(case: Case) -> str:
    """A post's level in words that tell a decision from a suggestion."""
    if case.decision:
        return f"{level_name(case.decision.labels)} (decided)"
    if case.prediction and case.prediction.labels.level is not None:
        return f"{case.prediction.labels.level.label} (suggested)"
    return "Not scored"


def due_line(action: Action) -> str:
    return f"Overdue: {clock(action.due)}" if action.overdue(now()) else clock(action.due)


def action_line(action: Action, current: bool = True) -> str:
    parts = [action.kind.capitalize(), action.owner]
    if current and action.is_open and action.due:
        parts.append(due_line(action) if action.overdue(now()) else f"due {clock(action.due)}")
    return " · ".join(filter(None, parts))


def site_guidance(project: Project) -> str:
    """The site's own words, for whoever escalates."""
    parts = [
        f"{name.capitalize()}\n{text}"
        for name in ("protocol", "contacts")
        if (text := project.setting(name))
    ]
    missing = (
        "Your site's protocol and contacts will show here. Type them in from the Project menu."
    )
    return "\n\n".join([*(parts or [missing]), "This app contacts nobody. You need to."])
