"""What a search takes for a word. The index and the marks on a post both go by this."""

import re
import unicodedata
from collections.abc import Sequence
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
CLITICS = ("s", "m", "d", "ll", "re", "ve")
_CLITIC = re.compile(f"[{_APOSTROPHES}](?:{'|'.join(CLITICS)})$", re.IGNORECASE)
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


def index_words(text: str) -> str:
    """The words in order, then what must not break a phrase: emoji, and the dad of dad's."""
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


def _end_of(word: re.Match[str], wanted: str, unfinished: bool) -> int | None:
    """Where the word ends, or its stem does, if that is the one wanted."""
    folded = _folded(word[0])
    if folded.startswith(wanted) if unfinished else folded == wanted:
        return word.end()
    clitic = _CLITIC.search(word[0])
    if clitic and _folded(word[0][: clitic.start()]) == wanted:
        return word.start() + clitic.start()
    return None


def found_in(text: str, terms: Sequence[Term]) -> list[Range]:
    """Where any of the terms stands."""
    placed = [*_pattern(text).finditer(text), *_AN_EMOJI.finditer(text)]
    words = [_folded(match[0]) for match in placed]
    found = set()
    for (*before, last), unfinished in terms:
        for index in range(len(before), len(words)):
            first = index - len(before)
            if words[index].startswith(last) and words[first:index] == before:
                found.add((placed[first].start(), _end_of(placed[index], last, unfinished) or 0))
    return sorted((start, end) for start, end in found if start < end)
