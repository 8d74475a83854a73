"""Edits an adjudication freely, when neither side is right."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from trident_app.review.label_editor import LabelEditor
from trident_app.shell import commands
from trident_app.ui.controls import card
from trident_app.ui.dialog import Dialog
from trident_core.domain.codebook import Codebook
from trident_core.domain.labels import Labels
from trident_core.review.intents import LabelIntent, SetLevel, SetTiming


class EditLabelsDialog(Dialog):
    """Every change goes to `changed` at once, so closing the dialog in any way loses none."""

    def __init__(
        self,
        parent: QWidget,
        codebook: Codebook,
        text: str,
        labels: Labels,
        changed: Callable[[Labels], None],
    ) -> None:
        super().__init__(parent, "Edit the gold labels", "Done", reject=None, width=760)
        self.resize(820, 600)
        self._changed = changed
        self.editor = editor = LabelEditor(codebook)
        editor.explanation.hide()
        editor.text.set_text(text)
        editor.asked.connect(self._apply)
        self._present(replace(labels, evidence=labels.evidence or (), factors=labels.factors or ()))
        self.add(card(editor))
        handlers: dict[commands.Command, Callable[[], None]] = {
            commands.READ: editor.read,
            commands.ADD_EVIDENCE: editor.add_evidence,
            commands.REMOVE_EVIDENCE: editor.remove_evidence,
            commands.FACTORS: editor.pick_factor,
        }
        for level, command in commands.LEVELS.items():
            handlers[command] = partial(editor.ask, SetLevel(level))
        for timing, command in commands.TIMINGS.items():
            handlers[command] = partial(editor.ask, SetTiming(timing))
        for command, handler in handlers.items():
            QShortcut(command.keys[0], self).activated.connect(handler)

    def _apply(self, intent: LabelIntent) -> None:
        self._present(intent.apply(self.editor.labels))
        self._changed(self.editor.labels)

    def _present(self, labels: Labels) -> None:
        self.editor.present(labels, None, decided=True)
