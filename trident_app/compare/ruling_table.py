"""Everyone's labels for one post, a column each, beside the ruling that is being made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from trident_app.ui import theme
from trident_app.ui.controls import Choice, as_text_table, tooltip
from trident_app.ui.wording import one_line
from trident_core.domain.codebook import Codebook, Level, Timing
from trident_core.domain.labels import Labels, Span
from trident_core.metrics.tally import Answer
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
from trident_core.study.consensus import same_phrase

RULING = 1  # its column; the sides follow
YES, NO, NEARLY, UNKNOWN = "✓", "–", "≈", "?"


@dataclass(frozen=True)
class Side:
    title: str
    answer: Answer

    @property
    def labels(self) -> Labels:
        return self.answer.labels


@dataclass(frozen=True)
class Row:
    """`intents` has what each word in a cell would ask for, if it were taken for the ruling."""

    title: str
    entry: str
    word: Callable[[Answer], str]
    intents: dict[str, LabelIntent]

    @property
    def is_tick(self) -> bool:
        return YES in self.intents


def _phrase_row(span: Span, covered: bool) -> Row:
    def word(answer: Answer) -> str:
        if (marked := answer.labels.evidence) is None:
            return UNKNOWN
        return (
            YES if span in marked else NEARLY if any(same_phrase(span, s) for s in marked) else NO
        )

    title = "A hidden phrase" if covered else f"“{one_line(span.text, 120)}”"
    return Row(title, "Evidence", word, {YES: AddEvidence(span), NO: RemoveEvidence((span,))})


def _factor_row(name: str, sides: Sequence[Labels]) -> Row:
    sentences = next(
        (each.factor_evidence[name] for each in sides if name in each.factor_evidence), ()
    )
    words = {True: YES, False: NO, None: UNKNOWN}
    intents = {YES: AddFactor(name, sentences), NO: RemoveFactor(name)}
    return Row(name, name, lambda answer: words[answer.has(name)], intents)


def _scale_word(name: str, answer: Answer) -> str:
    return answer.labels.scales.get(name, UNKNOWN)


def rows_for(sides: Sequence[Labels], codebook: Codebook, covered: bool) -> list[Row]:
    def named(value: Level | Timing | None) -> str:
        return UNKNOWN if value is None else value.label

    spans = {span for each in sides for span in each.evidence or ()}
    factors = {name for each in sides for name in each.factors or ()}
    return [
        Row("Level", "", lambda a: named(a.labels.level), {e.label: SetLevel(e) for e in Level}),
        Row(
            "Timing",
            "",
            lambda a: named(a.labels.timing),
            {e.label: SetTiming(e) for e in reversed(Timing)},
        ),
        *(
            Row(
                e.name,
                e.name,
                partial(_scale_word, e.name),
                {v: SetScale(e.name, v) for v in e.values},
            )
            for e in codebook.shown_scales
        ),
        *(
            _phrase_row(span, covered)
            for span in sorted(spans, key=lambda s: (s.start, s.end, s.text))
        ),
        *(_factor_row(name, sides) for name in codebook.factor_names if name in factors),
    ]


class RulingTable(QTableWidget):
    """A click on a side's cell takes that answer, and one on its heading takes them all."""

    asked = Signal(object)  # a LabelIntent
    side_taken = Signal(object)
    pointed_at = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Labels by everyone, and the ruling")
        as_text_table(self)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectItems)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.rows: list[Row] = []
        self.sides: Sequence[Side] = ()
        self.choices: dict[str, Choice] = {}
        self._ruling = Answer(Labels(), "")
        self.itemChanged.connect(self._ticked)
        self.cellClicked.connect(self._take)
        self.cellActivated.connect(self._take)
        self.currentCellChanged.connect(self._point)
        self.horizontalHeader().sectionClicked.connect(self._take_all)

    def present(self, rows: list[Row], sides: Sequence[Side]) -> None:
        self.rows, self.sides, self.choices = rows, sides, {}
        with QSignalBlocker(self):
            self.setRowCount(0)
            self.setColumnCount(RULING + 1 + len(sides))
            self.setRowCount(len(rows))
            self.setHorizontalHeaderLabels(["", "Ruling", *(side.title for side in sides)])
            for top, each in enumerate(rows):
                for left, text in enumerate(
                    (each.title, "", *(each.word(s.answer) for s in sides))
                ):
                    self.setItem(top, left, QTableWidgetItem(text))
                self._cell(top, 0).setToolTip(tooltip(each.title))
                self._cell(top, RULING).setData(Qt.ItemDataRole.AccessibleTextRole, each.title)
                if not each.is_tick:
                    options = [("Choose…", UNKNOWN), *((word, word) for word in each.intents)]
                    self.choices[each.title] = choice = Choice(
                        f"The ruling's {each.title}", options
                    )
                    choice.activated.connect(partial(self._chosen, each, choice))
                    self.setCellWidget(top, RULING, choice)
        heads = self.horizontalHeader()
        heads.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for left, letters in ((0, 30 if self.window().width() > 1000 else 14), (RULING, 17)):
            heads.setSectionResizeMode(left, QHeaderView.ResizeMode.Interactive)
            self.setColumnWidth(left, letters * self.fontMetrics().averageCharWidth())

    def show_ruling(self, ruling: Answer) -> None:
        """What differs from it is in bold."""
        self._ruling, colours = ruling, theme.current()
        with QSignalBlocker(self):
            for top, each in enumerate(self.rows):
                word = each.word(ruling)
                if each.is_tick:
                    state = Qt.CheckState.Checked if word == YES else Qt.CheckState.Unchecked
                    self._cell(top, RULING).setCheckState(state)
                    word = YES if word == YES else NO
                else:
                    self.choices[each.title].choose(word)
                for left in range(RULING + 1, self.columnCount()):
                    cell, font = self._cell(top, left), self.font()
                    font.setBold(differs := cell.text() not in (word, UNKNOWN, NEARLY))
                    cell.setFont(font)
                    cell.setForeground(QColor(colours.alert if differs else colours.text))

    def _cell(self, top: int, left: int) -> QTableWidgetItem:
        item = self.item(top, left)
        assert item is not None
        return item

    def _ask(self, row: Row, word: str) -> None:
        if word in row.intents:
            self.asked.emit(row.intents[word])
        else:
            self.show_ruling(self._ruling)

    def _chosen(self, row: Row, choice: Choice, _: int = 0) -> None:
        self._ask(row, choice.value)

    def _ticked(self, item: QTableWidgetItem) -> None:
        self._ask(self.rows[item.row()], YES if item.checkState() == Qt.CheckState.Checked else NO)

    def _take(self, top: int, left: int) -> None:
        if left > RULING:
            self._ask(self.rows[top], self._cell(top, left).text())

    def _take_all(self, left: int) -> None:
        if left > RULING:
            self.side_taken.emit(self.sides[left - RULING - 1].labels)

    def _point(self, top: int, left: int) -> None:
        if 0 <= top < len(self.rows):
            row = self.rows[top]
            word = self._cell(top, left).text() if left > RULING else row.word(self._ruling)
            self.pointed_at.emit(row.entry or word)
