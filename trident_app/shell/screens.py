"""What the window shows with no project open: the first screen and the lock screen."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLayout, QWidget

from trident_app import TITLE
from trident_app.shell import commands
from trident_app.ui.controls import (
    STRETCH,
    Child,
    button,
    column,
    empty,
    frame,
    label,
    row,
    show_text,
    tooltip,
)
from trident_app.ui.names import NamePicker
from trident_app.ui.passphrases import secret_field
from trident_app.ui.wording import one_line
from trident_core.domain.assets import asset_path
from trident_core.domain.errors import InputError
from trident_core.domain.text import counted
from trident_core.reports.wording import NO_DIAGNOSIS
from trident_core.review.watching import FolderWatch


def app_icon() -> QIcon:
    return QIcon(str(asset_path("icons/trident-review.svg")))


def _centred(width: int, *parts: Child) -> QLayout:
    body = frame(column(*parts, spacing=14, margin=32), "card")
    body.setFixedWidth(width)
    return column(STRETCH, row(STRETCH, body, STRETCH), STRETCH)


class WelcomeScreen(QWidget):
    command_asked = Signal(object)
    open_asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        logo = label()
        logo.setPixmap(app_icon().pixmap(44, 44))
        self.open_button = button(
            "Open posts…", partial(self.command_asked.emit, commands.OPEN), "primary"
        )
        self.demo_button = button("Try the demo", partial(self.command_asked.emit, commands.DEMO))
        paste = button("Paste text…", partial(self.command_asked.emit, commands.PASTE), "quiet")
        self._recent_title, self._recent = label("Recent projects", "heading"), column(spacing=0)
        purpose = (
            "Review posts that may show suicide risk. A model on this machine suggests a "
            "level, the "
            "phrases behind it and psychosocial factors. You decide. No post leaves this machine."
        )
        kinds = (
            "Opens a project, a spreadsheet, CSV, JSON, Parquet, a Reddit dump or another "
            "tool's export."
        )
        self.setLayout(
            _centred(
                640,
                row(logo, label(TITLE, "display"), STRETCH, spacing=14),
                label(purpose, wrap=True),
                row(self.open_button, self.demo_button, paste, STRETCH),
                label(kinds, "muted", wrap=True),
                self._recent_title,
                self._recent,
                frame(role="rule"),
                label(NO_DIAGNOSIS, "muted", wrap=True),
            )
        )

    def set_recent(self, paths: Sequence[Path]) -> None:
        empty(self._recent)
        present = [path for path in paths if path.is_file()]
        self._recent_title.setVisible(bool(present))
        for path in present:
            link = button(one_line(path.stem, 36), partial(self.open_asked.emit, path), "quiet")
            link.setToolTip(tooltip(str(path)))
            folder = str(path.parent)
            self._recent.addWidget(
                frame(
                    row(
                        link,
                        label(folder if len(folder) < 36 else f"…{folder[-34:]}", "muted"),
                        STRETCH,
                    )
                )
            )


class LockScreen(QWidget):
    unlock_asked = Signal(str, str)  # the passphrase, and the name
    close_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._title, self._detail = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.passphrase, self.fault = secret_field("Passphrase"), label(role="alert", wrap=True)
        self.who, self.waiting = NamePicker(), label(role="notice", wrap=True)
        self.waiting.setContentsMargins(10, 8, 10, 8)
        self._who_row = frame(row(label("Who are you?"), self.who, grow=1))
        self.passphrase.setPlaceholderText("Passphrase")
        self.passphrase.returnPressed.connect(self._unlock)
        self.unlock_button = button("Unlock", self._unlock, "primary")
        self.unlock_button.setAutoDefault(True)
        buttons = row(
            STRETCH, button("Close the project", self.close_asked.emit), self.unlock_button
        )
        self.setLayout(
            _centred(
                460,
                self._title,
                self._detail,
                self.waiting,
                self._who_row,
                self.passphrase,
                self.fault,
                buttons,
            )
        )

    def present(self, name: str, encrypted: bool, names: Sequence[str], last: str) -> None:
        """With no `names`, as for a packet, nobody else may take over."""
        self.who.offer(names or [last], last)
        self._who_row.setVisible(bool(names))
        self._title.setText(f"{name} is locked")
        self._detail.setText(
            "Its file is closed until the passphrase is given."
            if encrypted
            else "The demo has no passphrase."
        )
        self.passphrase.setVisible(encrypted)
        self.say("")
        (self.passphrase if encrypted else self.unlock_button).setFocus()

    def count(self, watch: FolderWatch | None) -> None:
        files = len(watch.unread) if watch else 0
        unread = f"Waiting unread in the watched folder: {counted(files, 'file')}."
        show_text(self.waiting, (watch.folder_fault if watch else "") or (unread if files else ""))

    def say(self, fault: str) -> None:
        show_text(self.fault, fault)

    def _unlock(self) -> None:
        try:
            name = self.who.name()
        except InputError as error:
            self.say(str(error))
            return
        typed = self.passphrase.text()
        self.passphrase.setText("")  # unlike clear(), this forgets the undo history too
        self.unlock_asked.emit(typed, name)
