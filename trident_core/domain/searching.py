"""What a search takes for a word. The index and the marks on a post both go by this."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from trident_core.domain.text import Range

MAX_SEARCH_TERMS = 20
_APOSTROPHES = "'’‘ʼ`´"
_EMOJI = "\u2139\u2190-\u2bff\U0001f000-\U0001f3fa\U0001f400-\U0001faff"
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not set every word apart with spaces,
# so there each character counts as a word, and a word as a phrase.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_IGNORED = re.compile(f"[{_APOSTROPHES}\u0300-\u036f\ufe00-\ufe0f]")
_CLITIC = re.compile(f"[{_APOSTROPHES}](?:s|m|d|ll|re|ve)$", re.IGNORECASE)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:['`][A-Za-z0-9]+)*")
_AN_EMOJI = re.compile(f"[{_EMOJI}]")


class Term(NamedTuple):
    """Words that must stand together. With `unfinished`, the last may go on."""

    words: tuple[str, ...]
    unfinished: bool = False


@cache
def _any_word() -> re.Pattern[str]:
    """Python counts no vowel sign as a letter, which would cut Hindi words to pieces."""
    codes = (code for code in range(0x300, 0x2000) if unicodedata.category(chr(code))[0] == "M")
    marks = "".join(map(chr, codes))
    letter = f"[^\\W_{_EMOJI}{_UNSPACED}ʼ]"
    run = f"{letter}+(?:[{marks}]+{letter}*)*"
    return re.compile(f"{run}(?:[{_APOSTROPHES}]{run})*|(?=\\w)[{_UNSPACED}][{marks}]*")


def _folded(word: str) -> str:
    if word.isascii():
        return word.lower().replace("'", "").replace("`", "")
    plain = unicodedata.normalize("NFKD", _IGNORED.sub("", word)).casefold()
    return _IGNORED.sub("", plain)


def _pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _any_word()


def _placed_words(text: str) -> Iterator[tuple[str, Range]]:
    """The words in order, then what must not break a phrase: emoji, and the dad of dad's."""
    words = list(_pattern(text).finditer(text))
    for match in (*words, *_AN_EMOJI.finditer(text)):
        yield _folded(match[0]), match.span()
    for match in words:
        if clitic := _CLITIC.search(match[0]):
            yield (
                _folded(match[0][: clitic.start()]),
                (match.start(), match.start() + clitic.start()),
            )


def index_words(text: str) -> str:
    """The same words as `_placed_words` gives, several times as fast."""
    words = _pattern(text).findall(text)
    clitics = filter(None, map(_CLITIC.search, filterfalse(str.isalnum, words)))
    stems = [clitic.string[: clitic.start()] for clitic in clitics]
    emoji = [] if text.isascii() else _AN_EMOJI.findall(text)
    return _folded(" ".join([*words, *emoji, *stems]))


def terms_of(query: str) -> list[Term]:
    """Every word or quoted phrase must appear. The last word may be unfinished."""
    parts = re.findall(r'["“]([^"“”]+)["”]|([^\s"“”]+)', query)[:MAX_SEARCH_TERMS]
    terms = []
    for number, (phrase, word) in enumerate(parts, 1):
        typed = phrase or word
        terms += [Term((_folded(emoji),)) for emoji in _AN_EMOJI.findall(typed)]
        if words := tuple(map(_folded, _pattern(typed).findall(typed))):
            terms.append(Term(words, number == len(parts) and len(word) > 3))
    return terms


def found_in(text: str, terms: Sequence[Term]) -> list[Range]:
    """Where any of the terms stands."""
    placed = list(_placed_words(text))
    words = [word for word, _ in placed]
    found = set()
    for (*before, last), unfinished in terms:
        for index, word in enumerate(words):
            first = index - len(before)
            fits = word.startswith(last) if unfinished else word == last
            if fits and first >= 0 and words[first:index] == before:
                found.add((placed[first][1][0], placed[index][1][1]))
    return sorted((start, end) for start, end in found if start < end)
