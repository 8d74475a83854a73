"""Splits the queue into packets for colleagues."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QSpinBox, QWidget

from trident_app.shell.session import WindowSession
from trident_app.ui.dialog import Dialog, choose_folder
from trident_app.ui.passphrases import NewPassphrase
from trident_app.ui.tasks import run_task
from trident_core.domain.errors import CancelledError, InputError
from trident_core.domain.text import counted
from trident_core.project.packets import split_into_packets


class SplitDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession, keys: Sequence[int]) -> None:
        super().__init__(
            parent,
            f"Split the queue's {counted(len(keys), 'post')} into packets",
            "Choose a folder…",
            width=580,
        )
        self._session, self._keys = session, keys
        self.paths: list[Path] = []
        self.people = QPlainTextEdit(tabChangesFocus=True, placeholderText="One name on each line")
        self.people.setFixedHeight(90)
        self.overlap = QSpinBox(maximum=100, value=10, suffix="% of the posts go to everyone")
        self.passphrase = NewPassphrase("Packet passphrase")
        self.add(
            "Each colleague opens their packet as a project, reviews it, closes it and "
            "hands the file back for you to merge. Send the passphrase by another route."
        )
        self.add_form({"Colleagues": self.people, "Overlap": self.overlap, **self.passphrase.rows})
        self.blind = QCheckBox("Open in blind mode, hiding the model and the file's other columns")
        self.add(self.blind)
        self.attempt = self._split

    def _split(self) -> None:
        session, passphrase = self._session, self.passphrase.checked()
        people = [line for line in self.people.toPlainText().split("\n") if line.strip()]
        if not people:
            raise InputError("Name at least one colleague.")
        overlap, blind = self.overlap.value() / 100, self.blind.isChecked()
        folder = choose_folder(self, "A folder for the packets")
        if folder is None:
            raise CancelledError
        with session.scoring.suspending():
            self.paths = run_task(
                self,
                "Making packets",
                lambda progress: split_into_packets(
                    session.project,
                    self._keys,
                    people,
                    overlap,
                    folder,
                    passphrase,
                    session.reviewer,
                    progress,
                    blind,
                ),
                cancellable=True,
            )
