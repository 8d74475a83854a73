"""Finds a quoted phrase in its post, although the quoter changed it a little."""

import html
import re

from trident_core.domain.labels import Span

MAX_ELLIPSIS_GAP = 120
MAX_PHRASE_CHARACTERS = 2_000
_ALIKE = (
    ("'‘’`´", r"(?:['‘’`´]|&#0?39;|&#x27;|&apos;)"),
    ('"“”„', r'(?:["“”„]|&quot;)'),
    ("-–—", "[-–—]"),
    ("&", "&(?:amp;)?"),
    ("<", "(?:<|&lt;)"),
    (">", "(?:>|&gt;)"),
)
_PATTERNS = {character: pattern for group, pattern in _ALIKE for character in group}
_ELLIPSIS = re.compile(r"\s*(?:\.{3,}|…)\s*")


def _find(text: str, phrase: str, start: int = 0) -> tuple[int, int] | None:
    exact = text.find(phrase, start)
    if exact >= 0:
        return exact, exact + len(phrase)
    if len(phrase) > MAX_PHRASE_CHARACTERS:
        return None
    words = html.unescape(phrase).split()
    pattern = r"\s+".join("".join(_PATTERNS.get(c) or re.escape(c) for c in w) for w in words)
    match = re.compile(pattern, re.IGNORECASE).search(text, start) if words else None
    return match.span() if match else None


def place_phrase(text: str, phrase: str) -> tuple[Span, ...]:
    """The phrase's span; one for each piece if `...` joins distant ones; else unplaced."""
    phrase = phrase.strip()
    if not phrase:
        return ()
    if found := _find(text, phrase):
        return (Span.of(text, *found),)
    places: list[tuple[int, int]] = []
    for piece in filter(None, _ELLIPSIS.split(phrase)):
        found = _find(text, piece, places[-1][1] if places else 0)
        if found is None:
            return (Span(phrase),)
        if places and found[0] - places[-1][1] <= MAX_ELLIPSIS_GAP:
            found = places.pop()[0], found[1]
        places.append(found)
    return tuple(Span.of(text, *found) for found in places) or (Span(phrase),)


def from_utf16(text: str, offset: int) -> int:
    """A count of UTF-16 units as a count of code points."""
    return len(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", "ignore"))


def to_utf16(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le")) // 2
