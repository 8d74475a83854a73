"""Deals posts into packets for colleagues."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLayout, QPlainTextEdit, QSpinBox, QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.dialog import Dialog, choose_folder
from trident_app.ui.passphrases import NewPassphrase
from trident_app.ui.tasks import Progress, run_task
from trident_core.domain.errors import CancelledError, InputError
from trident_core.domain.text import counted
from trident_core.project.packets import split_into_packets


class DealDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        title: str,
        rows: Mapping[str, QWidget | QLayout],
    ) -> None:
        super().__init__(parent, title, "Choose a folder…", width=580)
        self.session, self.news = session, ""
        self.people = QPlainTextEdit(tabChangesFocus=True, placeholderText="One name on each line")
        self.people.setFixedHeight(76)
        self.overlap = QSpinBox(maximum=100, value=10, suffix="% of the posts go to everyone")
        self.passphrase = NewPassphrase("Packet passphrase")
        self.add(
            "Each colleague opens their packet as a project, reviews it, closes it and "
            "hands the file back for you to merge. Send the passphrase by another route."
        )
        self.add_form(
            {**rows, "Colleagues": self.people, "Overlap": self.overlap, **self.passphrase.rows}
        )
        self.blind = QCheckBox("Blind: no suggestions, follow-ups or other columns go along")
        self.add(self.blind)
        self.attempt = self._deal

    def prepare(self, people: list[str], passphrase: str) -> Callable[[Path, Progress], list[Path]]:
        """Reads the fields, and gives the work that needs no widget."""
        raise NotImplementedError

    def _deal(self) -> None:
        people = [line for line in self.people.toPlainText().split("\n") if line.strip()]
        if not people:
            raise InputError("Name at least one colleague.")
        work = self.prepare(people, self.passphrase.checked())
        folder = choose_folder(self, "A folder for the packets")
        if folder is None:
            raise CancelledError
        self.session.shift.save_shown()
        with self.session.scoring.suspending():
            paths = run_task(self, "Making packets", partial(work, folder), cancellable=True)
        self.news = f"Made {counted(len(paths), 'packet')} in {folder}."


class SplitDialog(DealDialog):
    def __init__(self, parent: QWidget, session: WindowSession, keys: Sequence[int]) -> None:
        super().__init__(
            parent, session, f"Split the queue's {counted(len(keys), 'post')} into packets", {}
        )
        self._keys = keys

    def prepare(self, people: list[str], passphrase: str) -> Callable[[Path, Progress], list[Path]]:
        project, by, blind = self.session.project, self.session.reviewer, self.blind.isChecked()
        given = project, self._keys, people, self.overlap.value() / 100
        return lambda folder, progress: split_into_packets(
            *given, folder, passphrase, by, progress, blind
        )
