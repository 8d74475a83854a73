"""A post as a page or a text view can lay it out, and the way back to its own offsets."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

MAX_STACKED_MARKS = 6
MAX_MARKS_IN_A_LINE = 4
MAX_PARAGRAPH = 2_000
_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_NOT_ORDINARY = re.compile("[^ -~\n’‘“”…]")
_DROPPED = "\ufeff\ufdd0\ufdd1\ufffc"
_JOINERS = "\u200c\u200d"


def drawable(line: str) -> str:
    """Without controls and towers of marks. Hindi and Thai write their vowels as marks."""
    if line.isascii() and line.isprintable():
        return line
    kept, marks = [], 0
    for character in line:
        kind = unicodedata.category(character)
        marks = marks + 1 if kind[0] == "M" or kind in ("Cc", "Cf") else 0
        if marks <= MAX_MARKS_IN_A_LINE and (kind not in ("Cc", "Cf") or character in _JOINERS):
            kept.append(character)
    return "".join(kept)


class ShownText:
    """What a document can hold unchanged and lay out quickly.

    Qt counts an emoji as two, a CRLF as one and a byte-order mark as none, and stalls on endless
    paragraphs and on towers of combining marks.
    """

    def __init__(self, text: str) -> None:
        self.text, self.marks_hidden = text, False
        self._positions: Sequence[int] = range(len(text) + 1)
        if len(text) > MAX_PARAGRAPH or _NOT_ORDINARY.search(text):
            self._adapt(text)

    def _adapt(self, text: str) -> None:
        pieces, positions = [], [0]
        marks = paragraph = 0
        for index, character in enumerate(text):
            shown, kind = character, unicodedata.category(character)
            marks = marks + 1 if kind in ("Mn", "Me", "Mc", "Cf") else 0
            if character in _BREAKS:
                shown = "" if text[index : index + 2] == "\r\n" else "\n"
            elif character in _DROPPED:
                shown = ""
            elif marks > MAX_STACKED_MARKS:
                shown, self.marks_hidden = "", True
            elif kind == "Cc" and character != "\t":
                shown = "\ufffd"
            elif paragraph >= MAX_PARAGRAPH * (1 if character == " " else 1.2):
                shown += "\n"
            paragraph = 0 if shown.endswith("\n") else paragraph + len(shown)
            pieces.append(shown)
            positions.append(positions[-1] + len(shown) + (shown[:1] > "\uffff"))
        self.text, self._positions = "".join(pieces), positions

    def position(self, offset: int) -> int:
        return self._positions[min(offset, len(self._positions) - 1)]

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """The code points that a selection covers, without what is invisible at its edges."""
        first = bisect_right(self._positions, start) - 1
        return first, max(first, min(bisect_left(self._positions, end), len(self._positions) - 1))
