"""Messages that stay until they are dealt with, without taking the keyboard."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from trident_app.ui.controls import button, column, frame, label, row


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._column = column(spacing=4)
        self._frames: dict[str, QFrame] = {}
        self.texts: dict[str, str] = {}
        self.setLayout(self._column)
        self.hide()

    def post(
        self,
        topic: str,
        text: str,
        choices: Mapping[str, Callable[[], object]] | None = None,
        sticky: bool = False,
    ) -> None:
        """Replaces the earlier notice on the same topic."""
        self.clear(topic)
        buttons = [button(title, chosen) for title, chosen in (choices or {}).items()]
        if not sticky:
            buttons.append(button("Dismiss", lambda: self.clear(topic), "quiet"))
        layout = row(label(text, "alert" if sticky else "", wrap=True), *buttons, grow=0)
        layout.setContentsMargins(12, 4, 6, 4)
        look = (
            "card" if topic in ("done", "finished") else "notice"
        )  # yellow is kept for what needs attention
        self._frames[topic], self.texts[topic] = frame(layout, look), text
        self._column.addWidget(self._frames[topic])
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def clear(self, topic: str) -> None:
        if notice := self._frames.pop(topic, None):
            del self.texts[topic]
            notice.hide()
            notice.deleteLater()
        self.setVisible(bool(self._frames))
