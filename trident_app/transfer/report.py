"""Saves reports, without post text unless it is asked for, and the action log."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QCheckBox, QDateTimeEdit, QLayout, QPlainTextEdit, QWidget

from trident_app.shell.session import WindowSession
from trident_app.transfer.exporting import NOT_ENCRYPTED
from trident_app.ui.controls import Choice, check_box, date_field, day_in, label, row
from trident_app.ui.dialog import Dialog, choose_target
from trident_app.ui.form import Content, FormDialog
from trident_app.ui.pdf import save_pdf
from trident_app.ui.tasks import run_task
from trident_core.domain.errors import CancelledError
from trident_core.project import audit
from trident_core.project.unfinished import Form
from trident_core.reports.action_log import export_action_log
from trident_core.reports.document import Document
from trident_core.reports.handover import handover_sheet
from trident_core.reports.period import end_of, period_report, start_of

Build = Callable[[bool], Document]


def _target(parent: QWidget, title: str, kind: str, extension: str) -> Path:
    name = f"{title.lower().replace(' ', '-')}-{datetime.now():%Y-%m-%d}{extension}"
    if path := choose_target(parent, title, Path.home() / name, f"{kind} (*{extension})"):
        return path
    raise CancelledError


class ReportDialog(FormDialog):
    """`build` takes whether to include the words of posts. `rows` are a report's own fields."""

    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        title: str,
        build: Build,
        rows: dict[str, QWidget | QLayout] | None = None,
        keep: Callable[[Content], None] = lambda content: None,
    ) -> None:
        super().__init__(parent, title, "Save…", keep, width=560)
        self._session, self._title, self._build = session, title, build
        self.path: Path | None = None
        self.format = Choice("Format", [("PDF", ".pdf"), ("HTML", ".html")])
        self.with_text = QCheckBox("Include the words of posts")
        self.add_form({**(rows or {}), "Format": self.format})
        self.add(self.with_text, label(NOT_ENCRYPTED, "alert", wrap=True))
        self.watch({})
        self.attempt = self.save

    def content(self) -> Content:
        return {}

    def save(self) -> None:
        session, with_text = self._session, self.with_text.isChecked()
        document = self._build(with_text)
        self.path = _target(self, self._title, self.format.currentText(), self.format.value)
        if self.path.suffix.lower() in (".html", ".htm"):
            document.save(self.path)
        else:
            save_pdf(document, self.path)
        audit.log_report(session.project, session.reviewer, self._title, with_text)


class HandoverDialog(ReportDialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        began = audit.shift_began(session.project, session.reviewer)
        self.since = QDateTimeEdit(calendarPopup=True, displayFormat="d MMM yyyy, HH:mm")
        self.since.setDateTime(QDateTime.fromSecsSinceEpoch(int(began.timestamp())))
        self.message = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="Printed first, and shown to the next reviewer"
        )
        self.message.setFixedHeight(110)
        rows: dict[str, QWidget | QLayout] = {"Message": self.message, "Shift began": self.since}
        keep = partial(session.keep_unfinished, Form.HANDOVER, None)
        super().__init__(parent, session, "Handover sheet", self._sheet, rows, keep)
        self.watch(session.unfinished(Form.HANDOVER), self.message.textChanged)

    def content(self) -> Content:
        return {"message": self.message.toPlainText().strip()}

    def restore(self, content: Content) -> None:
        self.message.setPlainText(content["message"])

    def save(self) -> None:
        super().save()
        if message := self.content()["message"]:
            self._session.shift.leave_message(message)

    def _sheet(self, with_text: bool) -> Document:
        session, message = self._session, self.content()["message"]
        since = datetime.fromtimestamp(self.since.dateTime().toSecsSinceEpoch(), UTC)
        return handover_sheet(
            session.project, session.index, session.reviewer, with_text, since, message
        )


class PeriodDialog(ReportDialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        self.first_day, self.last_day = date_field("From", -6), date_field("To")
        self.all_time = check_box("All time", checked=False)
        for day in (self.first_day, self.last_day):
            self.all_time.toggled.connect(day.setDisabled)
        days = row(self.first_day, label("to"), self.last_day, self.all_time, grow={0: 1, 2: 1})
        super().__init__(parent, session, "Period report", self._report, {"Received": days})

    def _report(self, with_text: bool) -> Document:
        session, bounded = self._session, not self.all_time.isChecked()
        start = start_of(day_in(self.first_day)) if bounded else None
        end = end_of(day_in(self.last_day)) if bounded else None
        with session.scoring.suspending():
            return run_task(
                self,
                "Counting",
                lambda _: period_report(session.index, session.reviewer, with_text, start, end),
            )


class ActionLogDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent, "Export the action log", "Export…", width=520)
        self.path: Path | None = None
        self.pseudonymise = QCheckBox("Replace authors with pseudonyms, and leave out the notes")
        self.add(
            "Every action ever recorded, withdrawn ones too, as CSV.",
            self.pseudonymise,
            label(NOT_ENCRYPTED, "alert", wrap=True),
        )

        def attempt() -> None:
            self.path = _target(self, "Action log", "CSV", ".csv")
            export_action_log(
                session.project, self.path, session.reviewer, self.pseudonymise.isChecked()
            )

        self.attempt = attempt
