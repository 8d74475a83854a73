"""Saves a report, without post text unless it is asked for."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from trident_app.shell.session import WindowSession
from trident_app.transfer.exporting import NOT_ENCRYPTED
from trident_app.ui.controls import Choice, label
from trident_app.ui.dialog import Dialog, choose_target
from trident_app.ui.pdf import save_pdf
from trident_core.domain.errors import CancelledError
from trident_core.project import audit
from trident_core.reports.document import Document


class ReportDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: WindowSession, title: str, build: Callable[[bool], Document]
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
            document = build(self.with_text.isChecked())
            if self.path.suffix.lower() in (".html", ".htm"):
                document.save(self.path)
            else:
                save_pdf(document, self.path)
            audit.log_report(session.project, session.reviewer, title, self.with_text.isChecked())

        self.attempt = attempt
