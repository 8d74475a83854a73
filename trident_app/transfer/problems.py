"""The rows that an import refused, and the ways to go on."""

import re

from PySide6.QtWidgets import QCheckBox, QWidget

from trident_app.ui.controls import TextTable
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
        self.table.setMinimumHeight(280)
        self.new_versions = QCheckBox("Add these edited posts as new versions, beside the old ones")
        self.new_versions.toggled.connect(self._offer)
        self.add(self.table, self.new_versions)
        only_edits = report.edited == report.refused
        self.new_versions.setVisible(only_edits)
        if not report.few_refused and not only_edits:
            self.add("That is much of the file. Go back, and check which columns were taken.")
        self.new_versions.setChecked(only_edits)  # an edit can be the cry for help
        self._offer(only_edits)

    def _offer(self, with_versions: bool) -> None:
        report = self._report
        self.accept_button.setText(
            "Import all" if with_versions else f"Import only the other {report.taken:,}"
        )
        self.accept_button.setVisible(with_versions or report.taken > 0)
        advised = with_versions or report.few_refused
        self.accept_button.setDefault(advised)
        self.reject_button.setDefault(not advised)
