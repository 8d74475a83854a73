"""Dialogs that show what is on record: the audit trail, and a post's history."""

from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QWidget

from trident_app.dialogs.base import Dialog, choose_target
from trident_app.dialogs.exporting import NOT_ENCRYPTED
from trident_app.session import Session
from trident_app.widgets.plain import TextTable, column, frame, label, scrolling
from trident_app.widgets.timeline import Timeline, author_points
from trident_app.wording import clock, level_name, one_line
from trident_core.domain.codebook import ENTRIES
from trident_core.domain.errors import CancelledError
from trident_core.project import audit
from trident_core.project.annotations import history

SHOWN_EVENTS = 1_000


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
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


class HistoryDialog(Dialog):
    """The author's timeline with its factors, and every edit of this post."""

    def __init__(self, parent: QWidget, session: Session, key: int) -> None:
        super().__init__(parent, "History", None, "Close", width=860)
        self.chosen: int | None = None
        self.timeline = Timeline(detailed=True)
        self.timeline.set_points(author_points(session.index, key), key)
        self.timeline.opened.connect(self._open)
        edits = [
            [
                clock(each.time),
                each.rater,
                each.status,
                level_name(each.labels, ""),
                str(len(each.labels.evidence)) if each.labels.evidence is not None else "",
                " ".join(ENTRIES[name].code for name in each.labels.factors or ()),
                "yes" if each.blind else "",
                one_line(each.note),
            ]
            for _, each in reversed(history(session.project, key))
        ]
        self.table = TextTable("Edits of this post", stretch=7)
        self.table.fill(
            ["When", "Who", "Status", "Level", "Phrases", "Factors", "Blind", "Note or reason"],
            edits,
        )
        legend = (
            "Filled marks are decisions, outlined ones suggestions, and ▲ a rise. Each opens "
            "its post."
        )
        page = column(
            label("This author", "heading"),
            self.timeline,
            label(legend, "muted", wrap=True),
            label("This post", "heading"),
        )
        self.table.fit_height()
        page.addWidget(self.table if edits else label("Nobody has edited it yet.", "muted"))
        page.addStretch()
        self.add(frame(column(scrolling(page), margin=12), "card"))
        self.resize(980, 620)

    def _open(self, _: str, key: int) -> None:
        self.chosen = key
        self.accept()
