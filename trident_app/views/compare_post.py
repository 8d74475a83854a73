"""One post as two sources labelled it, and its adjudication."""

from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QRadioButton, QWidget

from trident_app.dialogs.adjudication import EditLabelsDialog
from trident_app.session import Session
from trident_app.views.codebook import kind_of, title_of
from trident_app.wellbeing import cover_message
from trident_app.widgets.plain import (
    STRETCH,
    Field,
    button,
    card,
    column,
    empty,
    frame,
    label,
    row,
    scrolling,
    show_text,
)
from trident_app.widgets.post_text import Mark, PostText
from trident_app.wording import level_name, one_line
from trident_core.domain.codebook import ENTRIES
from trident_core.domain.errors import TridentError
from trident_core.domain.labels import Labels, Span
from trident_core.domain.matching import match_phrases
from trident_core.domain.text import counted
from trident_core.exchange.marks import classes_of
from trident_core.project.annotations import adjudicate

LAYERS = ("level", "timing", "evidence", "factors")
LEGEND = (
    "= on both sides, filled.   − only on the left (missed), wavy line.   + only on the "
    "right (extra), dashed line."
)


@dataclass(frozen=True)
class Side:
    title: str
    labels: Labels
    remark: str = ""


def _matched_spans(left: Labels, right: Labels) -> set[Span]:
    first, second = left.evidence or (), right.evidence or ()
    pairs = match_phrases([span.text for span in second], [span.text for span in first])
    return {span for a, b in pairs.items() for span in (first[a], second[b])}


def _describe(layer: str, mine: Labels, theirs: Labels, matched: set[Span], sign: str) -> str:
    if getattr(mine, layer) is None:
        return "Not assessed"

    def marked(name: str, shared: bool) -> str:
        return f"{'=' if shared else sign} {name}"

    if layer == "level":
        return marked(level_name(mine), mine.level == theirs.level)
    if layer == "timing" and mine.timing is not None:
        return marked(mine.timing.label, mine.timing == theirs.timing)
    if layer == "evidence":
        lines = [
            marked(f"“{one_line(s.text, 90)}”{'' if s.placed else ' (not found)'}", s in matched)
            for s in mine.evidence or ()
        ]
    else:
        lines = [marked(name, name in (theirs.factors or ())) for name in mine.factors or ()]
    return "\n".join(sorted(lines, key=lambda line: line[0] == "=")) or "None"


class ComparedPost(QWidget):
    saved = Signal()
    review_asked = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.key: int | None = None
        self._sides = Side("", Labels()), Side("", Labels())
        self._edited: Labels | None = None
        self.title, self.state = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.text = PostText()
        self.text.revealed.connect(self._fill_cells)
        self._heads = label(role="heading", wrap=True), label(role="heading", wrap=True)
        self.picks = {layer: (QRadioButton(), QRadioButton()) for layer in LAYERS}
        self.cells = {layer: (label(wrap=True), label(wrap=True)) for layer in LAYERS}
        self.reason, self.fault = (
            Field("Reason", "Reason for the decision"),
            label(role="alert", wrap=True),
        )
        self.reason.returnPressed.connect(self.save)
        self._definitions = column(spacing=4)

        header = row(self.title, button("Open in Review", self._ask_review, "quiet"), grow=0)
        footer = row(
            self.reason,
            button("Edit…", self.edit),
            button("Save as gold (Enter)", self.save, "primary"),
            grow=0,
        )
        body = card(
            header,
            self.text,
            label(LEGEND, "muted", wrap=True),
            frame(role="rule"),
            scrolling(self._grid()),
            self.state,
            self.fault,
            footer,
            grow={1: 5, 4: 6},
        )
        beside = card(
            label("Disputed labels", "muted"), scrolling(column(self._definitions, STRETCH))
        )
        beside.setFixedWidth(270)
        self.setLayout(row(body, beside, grow=0))

    def _grid(self) -> QGridLayout:
        grid, top = QGridLayout(), Qt.AlignmentFlag.AlignTop
        grid.setVerticalSpacing(8)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label("Take", "muted"), 0, 0, top)
        for side, head in enumerate(self._heads):
            grid.addWidget(head, 0, 1 + 2 * side, 1, 2, top)
            grid.setColumnStretch(2 + 2 * side, 1)
        for place, layer in enumerate(LAYERS, 1):
            grid.addWidget(label(layer.capitalize(), "muted"), place, 0, top)
            group = QButtonGroup(self)
            group.buttonClicked.connect(self._side_picked)
            for side in (0, 1):
                group.addButton(self.picks[layer][side])
                self.cells[layer][side].setAlignment(top)
                grid.addWidget(self.picks[layer][side], place, 1 + 2 * side, top)
                grid.addWidget(self.cells[layer][side], place, 2 + 2 * side)
        grid.setRowStretch(len(LAYERS) + 1, 1)
        return grid

    def present(self, key: int, left: Side, right: Side) -> None:
        case = self._session.case(key)
        self.key, self._sides, self._edited = key, (left, right), None
        self.title.setText(
            " · ".join(one_line(part, 40) for part in (case.post.id, case.post.author) if part)
        )
        self.text.set_text(case.post.text)
        if message := cover_message(self._session.preferences.reveal, left.labels):
            self.text.cover(message)
        matched = _matched_spans(left.labels, right.labels)
        marks = [
            (span, Mark.DECIDED if span in matched else unmatched)
            for side, unmatched in ((left, Mark.MISSED), (right, Mark.EXTRA))
            for span in side.labels.evidence or ()
        ]
        self.text.view.set_marks(marks)
        if marks:
            self.text.view.go_to(marks[0][0])
        for head, side in zip(self._heads, self._sides, strict=True):
            head.setText(side.title + (f": {side.remark}" if side.remark else ""))
        for layer in LAYERS:
            self.picks[layer][getattr(left.labels, layer) is None].setChecked(True)
        self._fill_cells()
        self._show_definitions(left.labels, right.labels)
        self.reason.clear()
        self.fault.hide()
        gold = case.adjudication
        show_text(
            self.state,
            f"✓ {gold.rater} adjudicated {level_name(gold.labels)}: {one_line(gold.note)}"
            if gold
            else "",
        )

    def result(self) -> Labels:
        if self._edited:
            return self._edited
        level, timing, evidence, factors = (
            self._sides[self.picks[layer][1].isChecked()].labels for layer in LAYERS
        )
        return Labels(
            level.level, evidence.evidence, factors.factors, factors.factor_evidence, timing.timing
        )

    def edit(self) -> None:
        if self.key is None:
            return
        dialog = EditLabelsDialog(self, self._session.case(self.key).post.text, self.result())
        if dialog.run():
            self._edited = labels = dialog.editor.labels
            parts = (
                level_name(labels),
                counted(len(labels.evidence or ()), "phrase"),
                *(labels.factors or ()),
            )
            show_text(self.state, f"Your edit will be saved, not either side: {', '.join(parts)}.")
            self.reason.setFocus()

    def save(self) -> None:
        if self.key is None:
            return
        session = self._session
        try:
            adjudicate(
                session.project,
                self.key,
                self.result(),
                self.reason.text().strip(),
                session.reviewer,
            )
        except TridentError as error:
            show_text(self.fault, str(error))
            self.reason.setFocus()
            return
        session.note_change(self.key)
        self.saved.emit()

    def _fill_cells(self) -> None:
        labels = [side.labels for side in self._sides]
        matched = _matched_spans(*labels)
        for layer in LAYERS:
            for side, sign in enumerate("−+"):
                hidden = layer == "evidence" and self.text.covered
                words = (
                    "Hidden"
                    if hidden
                    else _describe(layer, labels[side], labels[1 - side], matched, sign)
                )
                self.cells[layer][side].setText(words)
                self.picks[layer][side].setAccessibleName(
                    f"Take the {layer} of {self._sides[side].title}: {words}"
                )

    def _show_definitions(self, left: Labels, right: Labels) -> None:
        empty(self._definitions)
        disputed = set(classes_of(left)) ^ set(classes_of(right))
        for entry in (each for name, each in ENTRIES.items() if name in disputed):
            self._definitions.addWidget(label(title_of(entry), "heading", wrap=True))
            self._definitions.addWidget(label(entry.definition, wrap=True))
            boundaries = label(f"{kind_of(entry)}. {entry.boundaries}", "muted", wrap=True)
            boundaries.setContentsMargins(0, 0, 0, 10)
            self._definitions.addWidget(boundaries)
        if not disputed:
            self._definitions.addWidget(
                label("Both sides give the same level and factors.", wrap=True)
            )

    def _side_picked(self) -> None:
        if self._edited:
            self._edited = None
            self.state.hide()

    def _ask_review(self) -> None:
        if self.key is not None:
            self.review_asked.emit(self.key)
