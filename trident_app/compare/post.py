"""One post as two sources labelled it, and its adjudication."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QRadioButton, QWidget

from trident_app.compare.ruling_editor import EditLabelsDialog
from trident_app.review.codebook import kind_of, title_of
from trident_app.review.lowering import agrees_to_lower
from trident_app.review.wellbeing import cover_message
from trident_app.shell.session import WindowSession
from trident_app.ui.controls import (
    STRETCH,
    WIDE_WINDOW,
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
from trident_app.ui.form import TYPING_DELAY_MS
from trident_app.ui.post_text import Mark, PostText
from trident_app.ui.wording import level_name, one_line, said_by
from trident_core.domain.codebook import Timing
from trident_core.domain.errors import TridentError
from trident_core.domain.labels import Labels, Span
from trident_core.domain.matching import match_phrases
from trident_core.domain.text import counted
from trident_core.exchange.formats.marks import classes_of
from trident_core.project.unfinished import Form
from trident_core.review.editing import WouldLowerError
from trident_core.review.intents import Adjudicate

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

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self.key: int | None = None
        self._sides = Side("", Labels()), Side("", Labels())
        self.labels = Labels()  # what saving would record; the ticks only show it
        self._untouched = Labels(), ""
        self._typing = QTimer(self, singleShot=True, interval=TYPING_DELAY_MS)
        self._typing.timeout.connect(self.keep_unfinished)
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
        self.reason.textEdited.connect(lambda: self._typing.start())
        self.reason.returnPressed.connect(lambda: self.save())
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
        self._beside = beside = card(
            label("Disputed labels", "muted"), scrolling(column(self._definitions, STRETCH))
        )
        beside.setFixedWidth(270)
        self.setLayout(row(body, beside, grow=0))
        self.setMinimumWidth(1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._beside.setVisible(self.window().width() >= WIDE_WINDOW)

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
            for side in (0, 1):
                self.picks[layer][side].setAutoExclusive(False)  # an edit can match neither side
                self.picks[layer][side].clicked.connect(partial(self._take, layer, side))
                self.cells[layer][side].setAlignment(top)
                grid.addWidget(self.picks[layer][side], place, 1 + 2 * side, top)
                grid.addWidget(self.cells[layer][side], place, 2 + 2 * side)
        grid.setRowStretch(len(LAYERS) + 1, 1)
        return grid

    def present(self, key: int, left: Side, right: Side) -> None:
        self.keep_unfinished()
        case = self._session.case(key)
        self.key = key
        self._sides = left, right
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
            head.setText(side.title + (f" · {side.remark}" if side.remark else ""))
        self._fill_cells()
        self._show_definitions(left.labels, right.labels)
        self.fault.hide()
        ruling, first = case.ruling, left.labels.over(right.labels)
        if right.labels.timing is Timing.NOW and case.standing.labels.timing is Timing.NOW:
            first = replace(first, timing=Timing.NOW)
        self._untouched = (ruling.labels, ruling.note) if ruling else (first, "")
        labels, reason = self._untouched
        if kept := self._session.unfinished(Form.RULING, key):
            labels, reason = Labels.from_json(kept["labels"]), kept["reason"]
        self.reason.setText(reason)
        self._show_labels(labels)

    def close_post(self) -> None:
        self.keep_unfinished()
        self.key = None
        self.text.set_text("")
        self.hide()

    def keep_unfinished(self) -> None:
        self._typing.stop()
        if self.key is not None:
            content = {"labels": self.labels.to_json(), "reason": self.reason.text()}
            touched = (self.labels, self.reason.text()) != self._untouched
            self._session.keep_unfinished(Form.RULING, self.key, content if touched else {})

    def edit(self) -> None:
        if self.key is not None:
            text, codebook = self._session.case(self.key).post.text, self._session.project.codebook
            EditLabelsDialog(self, codebook, text, self.labels, self._change).run()
            self.reason.setFocus()

    def save(self, may_lower: bool = False) -> None:
        if self.key is None:
            return
        try:
            saved = self._session.perform(
                self.key, Adjudicate(self.labels, self.reason.text(), may_lower)
            )
        except WouldLowerError as lowering:
            if agrees_to_lower(self, lowering):
                self.save(may_lower=True)
            return
        except TridentError as error:
            show_text(self.fault, str(error))
            self.reason.setFocus()
            return
        self._untouched = self.labels, self.reason.text()
        self.keep_unfinished()
        if saved:
            self.saved.emit()

    def _take(self, layer: str, side: int) -> None:
        taken = self._sides[side].labels
        layers = (layer, "factor_evidence") if layer == "factors" else (layer,)
        self._change(replace(self.labels, **{name: getattr(taken, name) for name in layers}))

    def _change(self, labels: Labels) -> None:
        self._show_labels(labels)
        self.keep_unfinished()

    def _show_labels(self, labels: Labels) -> None:
        assert self.key is not None
        self.labels = labels
        own = []
        for layer in LAYERS:
            matches = [
                getattr(side.labels, layer) == getattr(labels, layer) for side in self._sides
            ]
            self.picks[layer][0].setChecked(matches[0])
            self.picks[layer][1].setChecked(matches[1] and not matches[0])
            own += [] if any(matches) else [layer]
        # A ruling replaces all of these, so its maker must see them, whichever two are compared.
        in_view = self._session.case(self.key).before_a_ruling
        lines = [("✓ " if each.is_ruling else "") + said_by(each) for each in in_view]
        if own:
            parts = (
                labels.summary,
                counted(len(labels.evidence or ()), "phrase"),
                *(labels.factors or ()),
            )
            lines.append(f"With {' and '.join(own)} from neither side, it is: {', '.join(parts)}.")
        show_text(self.state, "\n".join(lines))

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
        codebook = self._session.project.codebook
        disputed = set(classes_of(replace(left, timing=None))) ^ set(
            classes_of(replace(right, timing=None))
        )
        timings = {each.label for each in (left.timing, right.timing) if each is not None}
        disputed |= timings if len(timings) > 1 else set()
        entries = (*codebook.levels, *codebook.timings, *codebook.factors)
        for entry in (each for each in entries if each.name in disputed):
            self._definitions.addWidget(label(title_of(entry), "heading", wrap=True))
            self._definitions.addWidget(label(entry.definition, wrap=True))
            boundaries = label(f"{kind_of(entry)}. {entry.boundaries}", "muted", wrap=True)
            boundaries.setContentsMargins(0, 0, 0, 10)
            self._definitions.addWidget(boundaries)
        if not disputed:
            self._definitions.addWidget(
                label("Both sides give the same level and factors.", wrap=True)
            )

    def _ask_review(self) -> None:
        if self.key is not None:
            self.review_asked.emit(self.key)
