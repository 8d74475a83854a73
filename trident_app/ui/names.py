"""Picks who is reviewing from a list, so that a slip of typing makes no second person."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from trident_app.ui.controls import Choice, Field, column
from trident_app.ui.dialog import Dialog
from trident_app.ui.wording import one_line
from trident_core.domain.annotations import as_known, check_rater_name


class NamePicker(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.known = Choice("Who you are")
        self.new = Field("Your name", "Your name, as it is recorded with your decisions")
        self.setLayout(column(self.known, self.new))
        self.known.currentIndexChanged.connect(self._chosen)

    def offer(self, names: Sequence[str], likeliest: str) -> None:
        name = as_known(likeliest, names)
        options = [*((one_line(each, 60), each) for each in names), ("Someone new…", None)]
        self.known.offer(options, name if name in names else None)
        self.new.setText("" if name in names else name)
        self._chosen()

    def name(self) -> str:
        return check_rater_name(self.known.value or self.new.text())

    def _chosen(self) -> None:
        self.new.setVisible(self.known.value is None)


class WhoDialog(Dialog):
    def __init__(self, parent: QWidget, names: Sequence[str], likeliest: str) -> None:
        super().__init__(parent, "Who is reviewing?", "Go on")
        self.picker = NamePicker()
        self.picker.offer(names, likeliest)
        self.add(self.picker)
        self.attempt = self.picker.name


def ask_who(parent: QWidget, names: Sequence[str], likeliest: str) -> str | None:
    dialog = WhoDialog(parent, names, likeliest)
    return dialog.picker.name() if dialog.run() else None
