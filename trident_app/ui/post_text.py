"""A post's text, with marks on it, and a cover for reviewers who choose when to look."""

from collections.abc import Sequence
from enum import Enum, auto

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QStackedWidget, QTextEdit

from trident_app.ui import theme
from trident_app.ui.controls import STRETCH, button, column, frame, label, row, show_text
from trident_core.domain.labels import Span
from trident_core.domain.searching import found_in, terms_of
from trident_core.domain.text import trim, whole_words
from trident_core.reports.shown_text import ShownText

LINE_CHARACTERS = 78
MAX_FOUND = 100
_Underline = QTextCharFormat.UnderlineStyle


class Mark(Enum):
    DECIDED = auto()
    SUGGESTED = auto()
    SENTENCE = auto()
    FOUND = auto()


def _format(mark: Mark) -> QTextCharFormat:
    """Every kind differs in its line, not in colour alone."""
    colours = theme.current()
    fill, line, ink = {
        Mark.DECIDED: (colours.evidence, _Underline.NoUnderline, colours.text),
        Mark.SUGGESTED: (colours.suggested_evidence, _Underline.DashUnderline, colours.text),
        Mark.SENTENCE: (colours.selected, _Underline.SingleUnderline, colours.accent),
        Mark.FOUND: (colours.selected, _Underline.DotLine, colours.accent),
    }[mark]
    style = QTextCharFormat()
    style.setBackground(QColor(fill))
    if line != _Underline.NoUnderline:
        style.setUnderlineStyle(line)
        style.setUnderlineColor(QColor(ink))
    return style


class TextView(QTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName("Post")
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.setCursorWidth(2)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 1.22)
        self.setFont(font)
        self._text, self._shown = "", ShownText("")
        self._marks: Sequence[tuple[Span, Mark]] = ()
        self._found: list[tuple[Span, Mark]] = []

    @property
    def marks_hidden(self) -> bool:
        return self._shown.marks_hidden

    def set_text(self, text: str) -> None:
        self._text, self._shown, self._marks = text, ShownText(text), ()
        self._found = []
        self.setPlainText(self._shown.text)
        spacing = QTextBlockFormat()
        spacing.setLineHeight(138, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        cursor = QTextCursor(self.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.mergeBlockFormat(spacing)

    def set_marks(self, marks: Sequence[tuple[Span, Mark]]) -> None:
        self._marks, selections = marks, []
        for span, mark in (*marks, *self._found):
            if span.placed:
                selection = QTextEdit.ExtraSelection()
                selection.cursor, selection.format = self._cursor(span), _format(mark)
                selections.append(selection)
        self.setExtraSelections(selections)

    def show_found(self, query: str) -> None:
        """Marks what a search finds in the post."""
        if terms := terms_of(query):
            hits = found_in(self._text, terms)[:MAX_FOUND]
            self._found = [(Span.of(self._text, *hit), Mark.FOUND) for hit in hits]
            self.set_marks(self._marks)
        for span, _ in self._found[:1]:
            self.go_to(span)

    def select(self, span: Span) -> None:
        self.setTextCursor(self._cursor(span))

    def go_to(self, span: Span) -> None:
        if span.placed and not self.textCursor().hasSelection():
            for offset in (span.end, span.start):
                self.setTextCursor(self._cursor(Span("", offset, offset)))

    def cursor_range(self) -> tuple[int, int]:
        cursor = self.textCursor()
        return self._shown.offsets(cursor.selectionStart(), cursor.selectionEnd())

    def take_selection(self) -> Span | None:
        """The selection, widened so that it cuts no word."""
        start, end = trim(self._text, *self.cursor_range())
        if start == end:
            return None
        first, last = whole_words(self._text, start, end)
        cursor = self.textCursor()
        cursor.clearSelection()
        self.setTextCursor(cursor)
        return Span.of(self._text, min(start, first), max(end, last))

    def _cursor(self, span: Span) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._shown.position(span.start))
        cursor.setPosition(self._shown.position(span.end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def resizeEvent(self, event: QResizeEvent) -> None:
        line = self.fontMetrics().horizontalAdvance("the reader needs ") / 17 * LINE_CHARACTERS
        self.setViewportMargins(0, 0, max(0, self.width() - int(line) - 24), 0)
        super().resizeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_marks"):
            self.set_marks(self._marks)


class PostText(QStackedWidget):
    revealed = Signal()

    def __init__(self, reveal_title: str = "Show the post") -> None:
        super().__init__()
        self.view = TextView()
        self._remark = label(role="muted", wrap=True)
        self._cover_text = label(wrap=True)
        self._cover_text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(frame(column(self.view, self._remark, spacing=2)))
        reveal = row(STRETCH, button(reveal_title, self.reveal), STRETCH)
        self.addWidget(frame(column(STRETCH, self._cover_text, reveal, STRETCH)))
        self.setMinimumHeight(110)

    @property
    def covered(self) -> bool:
        return self.currentIndex() == 1

    def set_text(self, text: str) -> None:
        self.view.set_text(text)
        remark = (
            "Long runs of stacked marks are not drawn. They stay in the post."
            if self.view.marks_hidden
            else ""
        )
        show_text(self._remark, remark)
        self.view.setPlaceholderText("This post has no text.")
        self.setCurrentIndex(0)

    def cover(self, message: str) -> None:
        self._cover_text.setText(message)
        self.setCurrentIndex(1)

    def reveal(self) -> None:
        self.setCurrentIndex(0)
        self.revealed.emit()
