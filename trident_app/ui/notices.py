"""Messages that stay until they are dealt with, without taking the keyboard."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from trident_app.ui.controls import button, column, label, row, show_text
from trident_core.domain.text import counted

DISMISS = "Dismiss"
MOST_SHOWN = 3
Choices = Mapping[str, Callable[[], object]]
# Yellow is kept for what needs attention.
_CALM = ("done", "finished", "news", "adopted", "message")


class _Notice(QFrame):
    def __init__(self, topic: str, titles: list[str], sticky: bool) -> None:
        super().__init__()
        self.setObjectName(topic)
        self.titles = titles
        self.choices: Choices = {}
        self.words = label(role="alert" if sticky else "", wrap=True)
        buttons = [
            button(title, partial(self._choose, title), "quiet" if title == DISMISS else "")
            for title in titles
        ]
        layout = row(self.words, *buttons, grow=0)
        layout.setContentsMargins(12, 3, 6, 3)
        self.setLayout(layout)
        self.setProperty("role", "card" if topic in _CALM else "notice")

    def _choose(self, title: str) -> None:
        self.choices[title]()


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._column = column(spacing=4)
        self._notices: dict[str, _Notice] = {}
        self._ranks: dict[str, tuple[int, int]] = {}
        self._count = count()
        self._more = label(role="muted", wrap=True)
        self.setLayout(column(self._column, self._more, spacing=2))
        self.hide()

    @property
    def texts(self) -> dict[str, str]:
        return {topic: notice.words.text() for topic, notice in self._notices.items()}

    def post(
        self, topic: str, text: str, choices: Choices | None = None, sticky: bool = False
    ) -> None:
        """Replaces the earlier notice on the same topic, in place, so that no click is lost."""
        offered = dict(choices or {})
        if not sticky:
            offered.setdefault(DISMISS, partial(self.clear, topic))
        if topic in self._notices and self._notices[topic].titles != list(offered):
            self.clear(topic)
        if topic not in self._notices:
            self._notices[topic] = _Notice(topic, list(offered), sticky)
            self._ranks[topic] = 0 if sticky else 2 if topic in _CALM else 1, -next(self._count)
            self._arrange()
        notice = self._notices[topic]
        notice.choices = offered
        if notice.words.text() != text:
            notice.words.setText(text)
            self._tell_of_waiting()
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def clear(self, topic: str) -> None:
        if notice := self._notices.pop(topic, None):
            notice.hide()
            notice.setObjectName("")
            notice.deleteLater()
            self._arrange()

    def _arrange(self) -> None:
        """The most pressing few, and of equals the latest. The others wait their turn."""
        order = sorted(self._notices, key=lambda topic: (topic == "done", self._ranks[topic]))
        for place, topic in enumerate(order):
            self._column.insertWidget(place, self._notices[topic])
            self._notices[topic].setVisible(place < MOST_SHOWN)
        self._tell_of_waiting()
        self.setVisible(bool(order))

    def _tell_of_waiting(self) -> None:
        """Word of a finished job hides no other notice, and is still read at once."""
        done = self.texts.get("done", "") if len(self._notices) > MOST_SHOWN else ""
        waiting = len(self._notices) - MOST_SHOWN - bool(done)
        more = f"{counted(waiting, 'more notice')} behind these." if waiting > 0 else ""
        show_text(self._more, f"{more} {done}".strip())
