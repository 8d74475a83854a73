"""A site's own scales, under the level."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLabel

from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.ui.controls import Choice, empty, frame, label, row
from trident_app.ui.flow import FlowLayout
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Codebook
from trident_core.domain.labels import Labels
from trident_core.review.intents import SetScale


class ScaleChoices(QFrame):
    asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[str, Choice] = {}
        self._remarks: dict[str, QLabel] = {}
        self._flow = FlowLayout()
        self.setLayout(self._flow)

    def offer(self, codebook: Codebook) -> None:
        empty(self._flow)
        self.choices, self._remarks = {}, {}
        for scale in codebook.shown_scales:
            options = [("Not assessed", None), *((value, value) for value in scale.values)]
            self.choices[scale.name] = choice = Choice(scale.name, options)
            choice.setMinimumContentsLength(min(20, max(len(title) for title, _ in options)))
            choice.activated.connect(partial(self._chosen, scale.name))
            self._remarks[scale.name] = remark = label(role="muted")
            title = label(with_key(one_line(scale.name, 24), commands.SCALE), "muted")
            self._flow.addWidget(frame(row(title, choice, remark)))
        self.setVisible(bool(self.choices))

    def present(self, labels: Labels, suggested: Labels, decided: bool) -> None:
        for name, choice in self.choices.items():
            choice.choose(value := labels.scales.get(name))
            by_model = value is not None and value == suggested.scales.get(name) and not decided
            self._remarks[name].setText("suggested" * by_model)

    def open_next(self) -> None:
        """The first that has no value, or else the first."""
        if choices := sorted(self.choices.values(), key=lambda each: each.value is not None):
            choices[0].showPopup()

    def _chosen(self, name: str, _: int = 0) -> None:
        self.asked.emit(SetScale(name, self.choices[name].value))
