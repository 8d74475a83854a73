"""Dialogs that make, open and re-key encrypted projects."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from trident_app.ui.controls import Choice, Field, button, label, row
from trident_app.ui.dialog import Dialog, choose_target
from trident_app.ui.wording import USES
from trident_core.domain.annotations import check_rater_name
from trident_core.domain.errors import InputError
from trident_core.domain.files import PROJECT_EXTENSION
from trident_core.project.settings import Use

MIN_PASSPHRASE = 8
PROJECT_FILES = f"Projects (*{PROJECT_EXTENSION})"


def secret_field(name: str) -> Field:
    field = Field(name)
    field.setEchoMode(QLineEdit.EchoMode.Password)
    return field


class NewPassphrase:
    def __init__(self, title: str = "Passphrase") -> None:
        self.first = secret_field(title)
        self.again = secret_field(f"{title} again")
        self.first.setPlaceholderText(
            f"At least {MIN_PASSPHRASE} characters; several words are best"
        )
        self.rows: dict[str, QWidget] = {title: self.first, "Again": self.again}

    def checked(self) -> str:
        if len(self.first.text()) < MIN_PASSPHRASE:
            raise InputError(f"The passphrase needs at least {MIN_PASSPHRASE} characters.")
        if self.first.text() != self.again.text():
            raise InputError("The two passphrases differ.")
        return self.first.text()


class NewProjectDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        suggested: Path,
        name: str,
        create: Callable[[Path, str, str, Use], object],
    ) -> None:
        super().__init__(parent, "Keep these posts in an encrypted project", "Create", width=560)
        self.path = Field("Project file", text=str(suggested))
        self.name = Field("Your name", "Recorded with your decisions", name)
        self.use = Choice("It serves", USES.items())
        self.passphrase = NewPassphrase()
        self.add(
            "Every edit is saved to this one file at once. A lost passphrase cannot be recovered."
        )
        place = row(self.path, button("Choose…", self._choose))
        self.add_form(
            {
                "Your name": self.name,
                **self.passphrase.rows,
                "Project file": place,
                "It serves": self.use,
            }
        )
        self.add(
            label(
                "Keep it on this machine's own disk, not in a shared or synced folder.",
                "muted",
                wrap=True,
            )
        )
        (self.passphrase.first if name else self.name).setFocus()

        def attempt() -> None:
            reviewer, passphrase = check_rater_name(self.name.text()), self.passphrase.checked()
            if not self.path.text().strip():
                raise InputError("Choose where to keep the project.")
            path = Path(
                self.path.text().strip().removesuffix(PROJECT_EXTENSION) + PROJECT_EXTENSION
            ).expanduser()
            create(path, passphrase, reviewer, self.use.value)

        self.attempt = attempt

    def _choose(self) -> None:
        if chosen := choose_target(self, "Project file", Path(self.path.text()), PROJECT_FILES):
            self.path.setText(str(chosen))


class UnlockDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, unlock: Callable[[str], object]) -> None:
        super().__init__(parent, title, "Open")
        self.passphrase = secret_field("Passphrase")
        self.add_form({"Passphrase": self.passphrase})
        self.passphrase.setFocus()

        def attempt() -> None:
            self.passphrase.selectAll()
            unlock(self.passphrase.text())

        self.attempt = attempt


class ChangePassphraseDialog(Dialog):
    def __init__(
        self, parent: QWidget, is_current: Callable[[str], bool], change: Callable[[str], object]
    ) -> None:
        super().__init__(parent, "Change the passphrase", "Change", width=540)
        self.current, self.new = secret_field("Current passphrase"), NewPassphrase("New passphrase")
        self.add("Backups and packets keep the passphrase that they were made with.")
        self.add_form({"Current passphrase": self.current, **self.new.rows})

        def attempt() -> None:
            if not is_current(self.current.text()):
                raise InputError("The current passphrase is wrong.")
            change(self.new.checked())

        self.attempt = attempt
