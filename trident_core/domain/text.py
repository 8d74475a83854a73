"""Sentences, clauses and whole words, as ranges of code points."""

import itertools
import re
import unicodedata

Range = tuple[int, int]

MAX_SENTENCE_WORDS = 40
_WORD = re.compile(r"\S+")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)]*$")
_LINE_BREAK = re.compile(r"[\n\r\u2028\u2029]")
_CLAUSE_BREAK = re.compile(r"[.!?;,\n\r…]|\b(?:but|although|though|because|while)\b", re.I)


def sentences(text: str) -> list[Range]:
    """Sentences in order. A run-on is cut into equal parts, since many posts have no stops."""
    words = [match.span() for match in _WORD.finditer(text)]
    found: list[Range] = []
    first = 0
    for index, (start, end) in enumerate(words):
        if (
            index + 1 == len(words)
            or _SENTENCE_END.search(text, max(start, end - 4), end)
            or _LINE_BREAK.search(text, end, words[index + 1][0])
        ):
            count = index + 1 - first
            parts = -(-count // MAX_SENTENCE_WORDS)
            cuts = [first + count * part // parts for part in range(parts + 1)]
            found += [(words[a][0], words[b - 1][1]) for a, b in itertools.pairwise(cuts)]
            first = index + 1
    return found


def clause_around(text: str, start: int, end: int) -> Range:
    """The clause or clauses that hold a range."""
    before = list(_CLAUSE_BREAK.finditer(text, max(0, start - 400), start))
    after = _CLAUSE_BREAK.search(text, end, end + 400)
    left = before[-1].end() if before else max(0, start - 400)
    return trim(text, left, after.start() if after else min(len(text), end + 400))


def trim(text: str, start: int, end: int) -> Range:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _in_word(text: str, index: int) -> bool:
    character = text[index]
    if character in "'’-" and 0 < index < len(text) - 1:
        return text[index - 1].isalnum() and text[index + 1].isalnum()
    return character.isalnum() or unicodedata.category(character).startswith("M")


def whole_words(text: str, start: int, end: int) -> Range:
    """The range without punctuation at its edges, widened so that it cuts no word."""
    while start < end and not _in_word(text, start):
        start += 1
    while start < end and not _in_word(text, end - 1):
        end -= 1
    if start < end:
        while start > 0 and _in_word(text, start - 1):
            start -= 1
        while end < len(text) and _in_word(text, end):
            end += 1
    return start, end


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
