"""Edits an adjudication freely, when neither side is right."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from trident_app.commands import COMMANDS
from trident_app.dialogs.base import Dialog
from trident_app.widgets.label_editor import LabelEditor
from trident_app.widgets.plain import card
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Labels


class EditLabelsDialog(Dialog):
    def __init__(self, parent: QWidget, text: str, labels: Labels) -> None:
        super().__init__(parent, "Edit the gold labels", "Use these", width=760)
        self.resize(820, 600)
        self.editor = editor = LabelEditor()
        editor.explanation.hide()
        editor.text.set_text(text)
        editor.changed.connect(self._present)
        self._present(replace(labels, evidence=labels.evidence or (), factors=labels.factors or ()))
        self.add(card(editor))
        handlers = {f"level_{int(level)}": partial(editor.set_level, level) for level in Level}
        handlers |= {f"timing_{each.label}": partial(editor.set_timing, each) for each in Timing}
        others = {
            "read": editor.read,
            "add_evidence": editor.add_evidence,
            "remove_evidence": editor.remove_evidence,
            "factors": editor.pick_factor,
        }
        for name, handler in (*handlers.items(), *others.items()):
            QShortcut(COMMANDS[name].keys[0], self).activated.connect(handler)

    def _present(self, labels: Labels) -> None:
        self.editor.present(labels, None, decided=True)
