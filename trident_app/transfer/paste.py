"""Takes posts from the clipboard."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from trident_app.ui.form import Content, FormDialog
from trident_core.exchange.inputs import Input


class PasteDialog(FormDialog):
    def __init__(self, parent: QWidget, kept: Content, keep: Callable[[Content], None]) -> None:
        super().__init__(parent, "Paste posts", "Next", keep, width=640)
        self.text = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="Paste one post or several."
        )
        self.text.setAccessibleName("Posts")
        self.split = QCheckBox("An empty line starts a new post")
        self.add(self.text, self.split)
        self.watch(kept, self.text.textChanged, self.split.toggled)

    def content(self) -> Content:
        return {"text": self.text.toPlainText(), "split": self.split.isChecked()}

    def restore(self, content: Content) -> None:
        self.text.setPlainText(content["text"])
        self.split.setChecked(content["split"])

    def posts(self) -> Input:
        return Input.of_text(self.text.toPlainText(), self.split.isChecked())
