"""Saves a report, without post text unless it is asked for."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from PySide6.QtWidgets import QCheckBox, QWidget

from trident_app.dialogs.base import Dialog, choose_target
from trident_app.dialogs.exporting import NOT_ENCRYPTED
from trident_app.session import Session
from trident_app.widgets.plain import Choice, label
from trident_core.domain.errors import CancelledError
from trident_core.project import audit


class Saveable(Protocol):
    def save(self, path: Path) -> None: ...


class ReportDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, title: str, build: Callable[[bool], Saveable]
    ) -> None:
        super().__init__(parent, title, "Save…")
        self.path: Path | None = None
        self.format = Choice("Format", [("PDF", ".pdf"), ("HTML", ".html")])
        self.with_text = QCheckBox("Include the words of posts")
        self.add_form({"Format": self.format})
        self.add(self.with_text, label(NOT_ENCRYPTED, "alert", wrap=True))

        def attempt() -> None:
            suggested = Path.home() / (title.lower().replace(" ", "-") + self.format.value)
            self.path = choose_target(
                self, title, suggested, f"{self.format.currentText()} (*{self.format.value})"
            )
            if self.path is None:
                raise CancelledError
            build(self.with_text.isChecked()).save(self.path)
            detail = (
                f"{title.lower()}, {'with' if self.with_text.isChecked() else 'without'} post text"
            )
            audit.log(session.project, session.reviewer, "export", detail)

        self.attempt = attempt
