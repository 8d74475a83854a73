"""Looks after the reviewer: covers for posts, break reminders and a limit on severe posts."""

from PySide6.QtCore import QObject, QTimer, Signal

from trident_app.shell.preferences import Preferences, Reveal
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Level
from trident_core.domain.labels import Labels


def cover_message(reveal: Reveal, labels: Labels, over_limit: bool = False) -> str | None:
    """What stands in place of a post until it is asked for, if anything."""
    if over_limit:
        return "This is a severe post, and you have reached your limit for this sitting."
    if reveal == "evidence":
        phrases = [f"“{one_line(span.text)}”" for span in labels.evidence or ()]
        return "\n".join(phrases) or "No evidence is marked in this post."
    return "This post is hidden until you ask for it." if reveal == "hidden" else None


class Sitting(QObject):
    """The time since the last break, and the severe posts read in it."""

    break_due = Signal(int)
    limit_reached = Signal(int)

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = preferences
        self._severe: set[int] = set()
        self._minutes = 0
        self._clock = QTimer(self, interval=60_000)
        self._clock.timeout.connect(self.minute_passed)

    def start_afresh(self) -> None:
        self._severe.clear()
        self._minutes = 0
        self._clock.start()

    def minute_passed(self) -> None:
        self._minutes += 1
        every = self._preferences.break_minutes
        if every and self._minutes % every == 0:
            self.break_due.emit(self._minutes)

    def may_read(self, key: int, level: Level | None) -> bool:
        """Counts a severe post, unless it is past the limit."""
        limit = self._preferences.severe_limit
        if not limit or level is None or not level.severe or key in self._severe:
            return True
        if len(self._severe) >= limit:
            self.limit_reached.emit(limit)
            return False
        self._severe.add(key)
        return True
