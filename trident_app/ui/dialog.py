"""The frame that every dialog shares, and the plain questions built on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLayout, QWidget

from trident_app import TITLE
from trident_app.ui.controls import STRETCH, button, column, label, row, show_text
from trident_core.domain.errors import CancelledError, TridentError


class Dialog(QDialog):
    """`attempt` runs on accepting. If it raises, the dialog stays open and says why."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        accept: str | None = "OK",
        reject: str | None = "Cancel",
        width: int = 480,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(TITLE)  # a title could name an author, and the desktop keeps titles
        self.setAccessibleName(title)
        self.setMinimumWidth(width)
        self.attempt: Callable[[], object] = lambda: None
        self.body = column(spacing=10)
        self.fault = label(role="alert", wrap=True)
        self.fault.hide()
        self.buttons = row(STRETCH)
        if reject:
            self.reject_button = button(reject, self.reject)
            self.buttons.addWidget(self.reject_button)
        if accept:
            self.accept_button = button(accept, self.accept, "primary")
            self.accept_button.setDefault(True)
            self.buttons.addWidget(self.accept_button)
        heading = label(title, "title", wrap=True)
        self.setLayout(
            column(heading, self.body, self.fault, self.buttons, spacing=12, margin=18, grow=1)
        )
        # The key that blanks the screen must work over a dialog too.
        self.addActions(parent.window().findChildren(QAction, "blank") or parent.window().actions())

    def sizeHint(self) -> QSize:
        # Qt takes the height from the hinted width, which wrapped text makes very narrow.
        return super().sizeHint().expandedTo(QSize(self.minimumWidth(), 0))

    def add(self, *parts: QWidget | QLayout | str) -> None:
        """A string becomes a paragraph."""
        for part in parts:
            if isinstance(part, QLayout):
                self.body.addLayout(part)
            else:
                self.body.addWidget(label(part, wrap=True) if isinstance(part, str) else part)

    def add_form(self, rows: dict[str, QWidget | QLayout]) -> QFormLayout:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for title, part in rows.items():
            form.addRow(title, part)
            if isinstance(part, QWidget) and not part.accessibleName():
                part.setAccessibleName(title)
        self.add(form)
        return form

    def say(self, fault: str) -> None:
        show_text(self.fault, fault)
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def accept(self) -> None:
        try:
            self.attempt()
        except CancelledError:
            return
        except TridentError as error:
            self.say(str(error))
        else:
            super().accept()

    def set_aside(self) -> None:
        """Closes it for a lock, with no question asked."""
        self.reject()

    def run(self) -> bool:
        if not self.focusWidget():
            (self._first_input() or self).setFocus()
        accepted = self.exec() == QDialog.DialogCode.Accepted
        if parent := self.parentWidget():  # not every desktop hands the keyboard back
            parent.window().activateWindow()
        self.deleteLater()
        return accepted

    def _first_input(self) -> QWidget | None:
        """Qt would start on Cancel, where a stray Enter would press it."""
        for widget in self.findChildren(QWidget):
            takes_focus = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
            usable = takes_focus and widget.isVisibleTo(self) and widget.isEnabled()
            if usable and self.buttons.indexOf(widget) < 0:
                return widget
        return None


def inform(parent: QWidget, title: str, *paragraphs: str) -> None:
    dialog = Dialog(parent, title, reject=None)
    dialog.add(*paragraphs)
    dialog.run()


@contextmanager
def saying_faults(parent: QWidget) -> Iterator[None]:
    try:
        yield
    except CancelledError:
        pass
    except TridentError as error:
        inform(parent, "That did not work", str(error))


def ask(parent: QWidget, title: str, text: str, accept: str, reject: str = "Cancel") -> bool:
    """Enter is pressed all day here, so it turns back."""
    dialog = Dialog(parent, title, accept, reject)
    dialog.accept_button.setDefault(False)
    dialog.reject_button.setFocus()
    dialog.add(text)
    return dialog.run()


def ask_which(parent: QWidget, title: str, text: str, first: str, second: str) -> str | None:
    """Enter takes the first, and Esc neither."""
    dialog, chosen = Dialog(parent, title, first), [first]

    def take_second() -> None:
        chosen.append(second)
        dialog.accept()

    dialog.buttons.insertWidget(2, button(second, take_second))
    dialog.accept_button.setFocus()
    dialog.add(text)
    return chosen[-1] if dialog.run() else None


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    chosen = QFileDialog.getOpenFileName(parent, title, "", kinds)[0]
    return Path(chosen) if chosen else None


def choose_folder(parent: QWidget, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None


def choose_target(parent: QWidget, title: str, suggested: Path, kinds: str = "") -> Path | None:
    """The suggested extension is added if the name has none."""
    chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), kinds)[0]
    if not chosen:
        return None
    path = Path(chosen) if Path(chosen).suffix else Path(chosen + suggested.suffix)
    unasked = path != Path(chosen) and path.exists()
    return (
        None
        if unasked and not ask(parent, "Replace the file?", f"{path.name} exists.", "Replace")
        else path
    )
