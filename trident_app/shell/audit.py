"""The audit trail on screen."""

from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QWidget

from trident_app.shell.session import WindowSession
from trident_app.transfer.exporting import NOT_ENCRYPTED
from trident_app.ui.controls import TextTable, label
from trident_app.ui.dialog import Dialog, choose_target
from trident_core.domain.errors import CancelledError
from trident_core.project import audit
from trident_core.reports.wording import clock

SHOWN_EVENTS = 1_000


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent, "Audit trail", "Export as CSV…", "Close", width=900)
        self._session = session
        self.table = TextTable("Audit trail", stretch=3)
        events = audit.trail(session.project, SHOWN_EVENTS)
        self.table.fill(
            ["When", *audit.COLUMNS[1:]],
            [[clock(datetime.fromisoformat(time)), *rest] for time, *rest in events],
        )
        self.table.setMinimumHeight(380)
        self.add(
            self.table,
            label(
                f"The latest {SHOWN_EVENTS:,} events are shown; the export has all. "
                f"{NOT_ENCRYPTED}",
                "muted",
                wrap=True,
            ),
        )
        self.attempt = self._export

    def _export(self) -> None:
        path = choose_target(
            self, "Export the audit trail", Path.home() / "audit-trail.csv", "CSV (*.csv)"
        )
        if path is None:
            raise CancelledError
        audit.export_trail(self._session.project, path, self._session.reviewer)
