"""The rows that an import refused, and the ways to go on."""

import re

from PySide6.QtWidgets import QCheckBox, QWidget

from trident_app.ui.controls import TextTable, label, show_text
from trident_app.ui.dialog import Dialog
from trident_core.project.importing import ImportReport


def without_flags(message: str) -> str:
    return re.sub(r" \(--[^)]*\)", "", message)


class ProblemsDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, report: ImportReport) -> None:
        super().__init__(parent, title, "Import", "Go back", width=820)
        self._report = report
        self.table = TextTable("Rows that cannot be taken", stretch=1)
        problems = [[each.place, without_flags(each.reason)] for each in report.problems]
        self.table.fill(["Row", "Why"], problems)
        self.table.setMinimumHeight(220)
        self.new_versions = QCheckBox("Add the edited posts as new versions, beside the old ones")
        self.new_versions.toggled.connect(self._offer)
        self.reason = label(wrap=True)
        self.table.currentCellChanged.connect(
            lambda at, *_: show_text(self.reason, "{}: {}.".format(*problems[at]))
        )
        self.table.setCurrentCell(0, 0)
        self.add(self.table, self.reason, self.new_versions)
        self.new_versions.setVisible(report.edited > 0)
        if not report.few_refused and report.refused > report.edited:
            self.add("That is much of the file. Go back, and check which columns were taken.")
        self.new_versions.setChecked(report.edited > 0)  # an edit can be the cry for help
        self._offer(report.edited > 0)

    def _offer(self, with_versions: bool) -> None:
        edits = self._report.edited * with_versions
        taken, left = self._report.taken + edits, self._report.refused - edits
        self.accept_button.setText(
            f"Import {taken:,}, and leave {left:,}" if left else "Import all"
        )
        self.accept_button.setVisible(taken > 0)
        self.accept_button.setDefault(left < taken)
        self.reject_button.setDefault(left >= taken)
