"""What a cell holds, whichever program wrote it."""

import ast
import json
import math
import re
from collections.abc import Iterator
from datetime import date, time
from html.parser import HTMLParser
from typing import Any

from trident_core.exchange.rows import RowError

_MAX_LITERAL = 100_000
# As R, pandas, spreadsheets and databases write them. Letter case counts: Nan is a name.
_MISSING = frozenset(["", *r"NA N/A n/a #N/A <NA> NaN nan NaT NULL #NULL! null None \N".split()])  # noqa: SIM905
_SURROGATE = re.compile("[\ud800-\udfff]")
_TWO_WORDS = re.compile(r"[^\W\d] [a-z]")
_UNSPACED_PROSE = re.compile("[\u0e00-\u0eff\u3040-\u9fff]{5}")


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_missing(value: Any) -> bool:
    """For any cell but a post's text, which stays as it was typed."""
    if isinstance(value, str):
        return value.strip() in _MISSING
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_prose(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    start = value[:300]
    words = sum(word[0].isalpha() for word in start.split(None, 12))
    return words >= 3 or (not start.isascii() and bool(_UNSPACED_PROSE.search(start)))


def has_words(value: Any) -> bool:
    """Prose, or as little as "kill myself". A name or a participant's number has none."""
    return is_prose(value) or (isinstance(value, str) and bool(_TWO_WORDS.search(value[:300])))


def is_quotable(name: str) -> bool:
    """A shifted cell could be a piece of a post, which no message may quote."""
    short = len(name) <= 40 and len(name.split()) <= 3
    return short and name.isprintable() and not _UNSPACED_PROSE.search(name)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def own_strings(value: Any) -> Iterator[str]:
    """A field's, but not those of a list of records, which are posts of their own or nothing."""
    return (each for each in (value if isinstance(value, list) else [value]) if type(each) is str)


def whole_characters(text: str) -> str:
    """Half an emoji, left by a tool that cut a post, cannot be stored or written again."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def text_of(value: Any) -> str:
    """Rich text is a list of pieces, and a dialogue a list of turns."""
    if isinstance(value, list) and any(isinstance(piece, dict) for piece in value):
        pieces = [piece.get("text") if isinstance(piece, dict) else piece for piece in value]
        if all(isinstance(piece, str) for piece in pieces):
            styled = all(isinstance(piece, str) or "type" in piece for piece in value)
            value = ("" if styled else "\n").join(map(str, pieces))
    if isinstance(value, list | dict):
        raise RowError("a list or an object stands where text belongs")
    if isinstance(value, bytes):
        raise RowError("bytes stand where text belongs")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else whole_characters(str(value))


def structured(value: Any) -> Any:
    """A cell that holds a JSON or Python list or object, as that value; else the cell."""
    if not isinstance(value, str) or value.strip()[:1] + value.strip()[-1:] not in ("[]", "{}"):
        return value
    try:
        try:
            parsed = json.loads(value)
        except ValueError:
            parsed = ast.literal_eval(value.strip()) if len(value) < _MAX_LITERAL else value
        return portable(parsed) if "\\u" in value.lower() else parsed
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


def portable(value: Any) -> Any:
    """The value as JSON can hold it."""
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {portable(str(key)): portable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [portable(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, int) else str(value)


class _Paragraphs(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.pieces.append({"p": "\n\n", "br": "\n", "li": "\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def without_markup(text: str) -> str:
    """Only for whole paragraphs of HTML, as a platform wrote them and no person would type."""
    if not (text.startswith("<p>") and text.rstrip().endswith("</p>")) or re.search("<[!?]", text):
        return text
    reader = _Paragraphs()
    reader.feed(text)
    reader.close()
    return "".join(reader.pieces).strip()
