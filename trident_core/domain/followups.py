"""What was done about a post, by whom, and by when the next step is due."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from trident_core.domain.codebook import Level, Timing
from trident_core.domain.history import Edit
from trident_core.domain.labels import Labels

# After a severe or urgent decision, the person's new posts are lifted for this long.
LIFTED_FOR = timedelta(days=30)


class ActionKind(StrEnum):
    NO_ACTION = "no action"
    MONITOR = "monitor"
    SECOND_OPINION = "second opinion"
    ESCALATED = "escalated"
    RESOLVED = "resolved"
    MOVED = "moved"  # the person's follow-up went on at another of their posts

    @property
    def weight(self) -> int:
        """0 for a kind that closes a follow-up; otherwise higher for a graver one."""
        return _OPEN.index(self) + 1 if self in _OPEN else 0


_OPEN = (ActionKind.MONITOR, ActionKind.SECOND_OPINION, ActionKind.ESCALATED)


class Outcome(StrEnum):
    """How a follow-up ended."""

    SUPPORTED = "reached and supported"
    REFERRED = "passed to another service"
    EMERGENCY = "emergency services called"
    NOT_REACHED = "could not be reached"
    NO_CONCERN = "no concern on a closer look"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Action(Edit):
    """`level` and `urgent` say how the post looked to its maker, where that is known."""

    kind: ActionKind
    by: str
    time: datetime
    owner: str = ""
    due: datetime | None = None
    note: str = field(default="", repr=False)
    level: Level | None = None
    urgent: bool = False
    outcome: Outcome | None = None

    @property
    def is_open(self) -> bool:
        return self.kind.weight > 0

    def covers(self, labels: Labels) -> bool:
        if self.level is None:
            return True
        return self.level >= (labels.level or 0) and (
            self.urgent or labels.timing is not Timing.NOW
        )

    def overdue(self, at: datetime) -> bool:
        return self.is_open and self.due is not None and self.due < at


@dataclass(frozen=True)
class Deadlines:
    """A site's hours to act. Any escalation counts as urgent, and a second opinion as severe."""

    urgent: int = 1
    severe: int = 24
    other: int = 7 * 24

    def due(self, kind: ActionKind, labels: Labels, start: datetime) -> datetime:
        applies = (
            (self.urgent, labels.urgent or kind is ActionKind.ESCALATED),
            (self.severe, labels.severe or kind is ActionKind.SECOND_OPINION),
            (self.other, True),
        )
        return start + timedelta(hours=min(hours for hours, does in applies if does))


def pressing_first(action: Action) -> tuple[int, float, str]:
    return -action.kind.weight, action.due.timestamp() if action.due else math.inf, action.uid
