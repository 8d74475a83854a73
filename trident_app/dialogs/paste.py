"""Takes posts from the clipboard."""

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from trident_app.dialogs.base import Dialog
from trident_core.exchange.reading import Source


class PasteDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Paste posts", "Next", width=640)
        self.text = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="Paste one post or several."
        )
        self.text.setAccessibleName("Posts")
        self.split = QCheckBox("An empty line starts a new post")
        self.add(self.text, self.split)

    def source(self) -> Source:
        return Source.of_text(self.text.toPlainText(), self.split.isChecked())
