"""A post with its labels, all editable. It keeps no state of record."""

import itertools
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from trident_app.review.chips import Chip, LevelButton, Look, TimingButton
from trident_app.review.factor_picker import FactorPicker
from trident_app.review.marking import Marker
from trident_app.review.scales import ScaleChoices
from trident_app.shell import commands
from trident_app.shell.commands import with_key
from trident_app.ui.controls import button, column, empty, frame, label, row, show_text
from trident_app.ui.flow import FlowLayout
from trident_app.ui.post_text import Mark, PostText
from trident_app.ui.wording import evidence_warning, one_line
from trident_core.domain.codebook import Codebook, Level, Timing
from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.review.intents import (
    AddEvidence,
    AddFactor,
    LabelIntent,
    RemoveEvidence,
    RemoveFactor,
    SetLevel,
    SetScale,
    SetTiming,
)

HOW_TO_MARK = "Select words with the mouse, or with Shift and the arrow keys and then E or F."


class LabelEditor(QWidget):
    asked = Signal(object)  # a LabelIntent
    pointed_at = Signal(str, object)  # a codebook entry's name, and the spans that show it

    def __init__(self, codebook: Codebook) -> None:
        super().__init__()
        self._codebook = codebook
        self.labels = Labels(None, (), ())
        self._prediction = Prediction()
        self._decided = False
        self._weak: frozenset[str] = frozenset()
        self.chips: list[Chip] = []

        self.text = PostText(with_key("Show the post", commands.REVEAL))
        self.text.revealed.connect(self._fill_chips)
        self.levels = [LevelButton(level) for level in Level]
        for each in self.levels:
            each.clicked.connect(partial(self.ask, SetLevel(each.level)))
            each.pointed_at.connect(partial(self._point_at, each.level.label))
        self.timings = {
            timing: TimingButton(timing, commands.TIMINGS[timing].hint)
            for timing in reversed(Timing)
        }
        for timing, choice in self.timings.items():
            choice.clicked.connect(partial(self.ask, SetTiming(timing)))
            choice.pointed_at.connect(partial(self._point_at, timing.label))
        self.scales: ScaleChoices = ScaleChoices()
        self.marker = Marker(self.text.view, lambda: self._codebook)
        self.scales.offer(codebook)
        for part in (self.scales, self.marker):
            part.asked.connect(self.ask)
        self.warning = label(role="muted", wrap=True)
        self.explanation = label(role="muted", wrap=True)
        self._hint = label(role="alert", wrap=True)
        self._hint.hide()

        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        self._rows = {kind: FlowLayout() for kind in ("evidence", "risk", "protective")}
        self._holders = {kind: frame(flow) for kind, flow in self._rows.items()}
        for top, (kind, holder) in enumerate(self._holders.items()):
            title = label(kind.capitalize(), "muted")
            title.setMinimumHeight(self.fontMetrics().height() + 12)
            grid.addWidget(title, top, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(holder, top, 1)
        self._adders = (
            button(with_key("+ Evidence", commands.ADD_EVIDENCE), self.add_evidence, "quiet"),
            button(with_key("+ Factor", commands.FACTORS), self.pick_factor, "quiet"),
        )
        for top, adder in enumerate(self._adders):
            grid.addWidget(adder, top, 2, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        grid.setColumnStretch(1, 1)
        timings = row(label("Timing", "muted"), *self.timings.values(), spacing=2)
        levels = column(row(*self.levels, spacing=2), timings, spacing=0)
        self.controls = frame(
            column(self._hint, levels, self.scales, self.explanation, grid, self.warning, spacing=6)
        )
        self.setLayout(column(self.text, self.controls, spacing=6, grow=0))

    def use_codebook(self, codebook: Codebook) -> None:
        if codebook is not self._codebook:
            self._codebook = codebook
            self.scales.offer(codebook)

    def present(
        self,
        labels: Labels,
        prediction: Prediction | None,
        decided: bool,
        less_reliable: frozenset[str] = frozenset(),
        timing_chosen: bool = True,
    ) -> None:
        """What differs from `prediction` is a person's choice even before it is `decided`."""
        self.labels = labels
        self._decided = decided
        self._weak = less_reliable
        self._prediction = prediction or Prediction()
        chances, model = self._prediction.probabilities, self._prediction.labels
        for each in self.levels:
            look = (
                self._look(each.level == model.level) if each.level == labels.level else Look.PLAIN
            )
            each.present(look, chances[each.level] if chances else None)
        timing_chances = self._prediction.timing_probabilities
        for timing, choice in self.timings.items():
            chosen = Look.DECIDED if timing_chosen else Look.SUGGESTED
            look = chosen if timing == labels.timing else Look.PLAIN
            choice.present(look, timing_chances[timing] if timing_chances else None)
        self.scales.present(labels, model, decided)
        # The model's own phrases are not the reviewer's slip.
        own = decided or (labels.level, labels.evidence) != (model.level, model.evidence)
        show_text(self.warning, evidence_warning(labels) if own else "")
        self.hint("")
        self._fill_chips()
        self._mark()

    def hint(self, message: str) -> None:
        show_text(self._hint, message)

    def ask(self, intent: LabelIntent) -> None:
        self.asked.emit(intent)
        match intent:
            case SetTiming(timing):
                self._point_at(timing.label)
            case AddFactor(name) | RemoveFactor(name) | SetScale(name):
                self._point_at(name)
            case _ if self.labels.level is not None:
                self._point_at(self.labels.level.label)

    def add_evidence(self) -> None:
        if span := self.text.view.take_selection():
            self.ask(AddEvidence(span))
        else:
            self.read()

    def remove_evidence(self) -> None:
        start, end = self.text.view.cursor_range()
        spans = self.labels.evidence or ()
        at_cursor = tuple(span for span in spans if span.overlaps(start - 1, end + 1))
        if not at_cursor and len(spans) > 1:
            self.hint("Put the cursor in a highlight first, or remove its chip below.")
        else:
            self.ask(RemoveEvidence(at_cursor or spans))

    def reveal(self) -> None:
        self.text.reveal()

    def read(self) -> None:
        self.reveal()
        self.text.view.setFocus()
        self.hint(HOW_TO_MARK)

    def pick_factor(self) -> None:
        """Words that are selected become a sentence of the factor, whether or not it is new."""
        selecting = self.text.view.textCursor().hasSelection()
        picker = FactorPicker(self, self._codebook, self.labels.factors or (), selecting)
        if picker.run() and picker.chosen:
            if sentence := self.text.view.take_selection():
                self.ask(AddFactor(picker.chosen, (sentence,)))
            else:
                self._toggle_factor(picker.chosen)

    def _toggle_factor(self, name: str) -> None:
        if name in (self.labels.factors or ()):
            self.ask(RemoveFactor(name))
        else:
            self.ask(AddFactor(name, self._prediction.labels.factor_evidence.get(name, ())))

    def _look(self, suggested: bool) -> Look:
        return Look.SUGGESTED if suggested and not self._decided else Look.DECIDED

    def _fill_chips(self) -> None:
        focused = QApplication.focusWidget()
        place = (
            self.chips.index(focused)
            if isinstance(focused, Chip) and focused in self.chips
            else None
        )
        for flow in self._rows.values():
            empty(flow)
        self.chips = []
        model = self._prediction.labels
        spans = () if self.text.covered else self.labels.evidence or ()
        for span in spans:
            # Phrases share one line, to leave room for the post, where they are highlighted whole.
            length = 54 // min(3, len(spans)) if span.placed else 80
            look = self._look(span in (model.evidence or ()))
            chip = Chip(
                one_line(span.text, length),
                "evidence",
                look,
                "" if span.placed else "not found in the post",
            )
            chip.toggle_asked.connect(partial(self.ask, RemoveEvidence((span,))))
            chip.clicked.connect(partial(self.text.view.go_to, span))
            self._add(chip, "evidence")
        for name in self._codebook.factor_names:
            present, suggested = name in (self.labels.factors or ()), name in (model.factors or ())
            if present or suggested:
                kind = "protective" if self._codebook.entries[name].protective else "risk"
                look = self._look(suggested) if present else Look.REMOVED
                chip = Chip(
                    name,
                    kind,
                    look,
                    "less reliable" if look is Look.SUGGESTED and name in self._weak else "",
                )
                chip.toggle_asked.connect(partial(self._toggle_factor, name))
                chip.pointed_at.connect(partial(self._point_at, name))
                self._add(chip, kind)
        for kind, flow in self._rows.items():
            if not flow.count():
                hidden = kind == "evidence" and self.text.covered
                nothing = label("Hidden" if hidden else "None", "muted")
                nothing.setContentsMargins(4, 6, 0, 6)
                flow.addWidget(nothing)
        order = [
            self.levels[-1],
            *self.timings.values(),
            *self.scales.choices.values(),
            *self.chips,
            *self._adders,
        ]
        for before, after in itertools.pairwise(order):
            QWidget.setTabOrder(before, after)
        if place is not None:
            successor = [*self.chips, *self._adders][min(place, len(self.chips))]
            successor.show()
            successor.setFocus()

    def _add(self, chip: Chip, kind: str) -> None:
        self._rows[kind].addWidget(chip)
        self.chips.append(chip)

    def _spans_of(self, name: str) -> tuple[Span, ...]:
        if name in self._codebook.factor_names:
            return self.labels.factor_evidence.get(
                name
            ) or self._prediction.labels.factor_evidence.get(name, ())
        is_current = self.labels.level is not None and self.labels.level.label == name
        return (self.labels.evidence or ()) if is_current else ()

    def _point_at(self, name: str) -> None:
        spans = self._spans_of(name)
        self._mark(spans if name in self._codebook.factor_names else ())
        if spans and any(chip.hasFocus() and chip.name == name for chip in self.chips):
            self.text.view.go_to(spans[0])  # a passing mouse does not scroll the text
        self.pointed_at.emit(name, () if self.text.covered else spans)

    def _mark(self, sentences: tuple[Span, ...] = ()) -> None:
        suggested = self._prediction.labels.evidence or ()
        marks = [
            (
                span,
                Mark.SUGGESTED if self._look(span in suggested) is Look.SUGGESTED else Mark.DECIDED,
            )
            for span in self.labels.evidence or ()
        ]
        self.text.view.set_marks([*((span, Mark.SENTENCE) for span in sentences), *marks])
