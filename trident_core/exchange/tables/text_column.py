"""Asks which column holds the posts, where the first rows leave that in doubt."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.domain.errors import InputError
from trident_core.exchange.tables import columns
from trident_core.exchange.tables.cells import has_words, is_prose, is_quotable, own_strings

CHOOSE_TEXT = "Choose the text column (--column text=NAME)"
_CODE = re.compile(r"\S*[\d/]\S*")
_FIELD_NAME = re.compile(r"[\w$@:-]+(\.[\w$@:-]+)*", re.ASCII)
_NUMBERED = re.compile(r"\bcolumn \d")
_KINDS_OF_ROW = frozenset({*columns.NAMES["text"], *columns.NAMES["author"]})
# Each row's roles and its fields.
Sample = Sequence[tuple[Mapping[str, str], Mapping[str, Any]]]


def _holds_words(roles: Mapping[str, str], fields: Mapping[str, Any]) -> bool:
    """A title may stand for a body that is empty, but not for one that has no column."""
    cell = str(fields.get(roles.get("text", "")) or "").strip()[:500]
    if not cell:
        return {"text", "title"} <= roles.keys()
    return not _CODE.fullmatch(cell) and name_key(cell) not in _KINDS_OF_ROW


def _unread_prose(sample: Sample) -> list[str]:
    found = (
        name
        for roles, fields in sample
        for name, value in fields.items()
        if name not in roles.values() and not columns.is_outer(name)
        if any(map(is_prose, own_strings(value)))
    )
    return list(dict.fromkeys(found))


def _as_wordy(sample: Sample, text: str) -> list[str]:
    """Columns that are also named like a text, and add half as much again to what it says."""
    rows = [fields for roles, fields in sample if roles["text"] == text]
    own = [str(fields[text] or "") for fields in rows]

    def added(other: str) -> int:
        cells = zip(own, (str(fields.get(other) or "") for fields in rows), strict=True)
        return sum(len(cell) for mine, cell in cells if is_prose(cell) and cell not in mine)

    free = [name for name in rows[0] if name not in sample[0][0].values()]
    return [n for n in columns.texts_beside(text, free) if 2 * added(n) > sum(map(len, own))]


def _told(names: Iterable[str], sample: Sample) -> list[str]:
    """A name that could be a post, as where the file has no header, is told by its number."""
    every = list({name: None for _, fields in sample for name in fields})
    headed = any(len(roles) > 1 for roles, _ in sample)
    return [
        name
        if (len(name) < 200 and _FIELD_NAME.fullmatch(name))
        or (is_quotable(name) and (headed or name_key(name) in _KINDS_OF_ROW))
        else f"column {every.index(name) + 1}"
        for name in islice(names, 12)
    ]


def _question(doubt: str) -> InputError:
    no_header = ", and say if the first row is a post (--no-header)"
    return InputError(f"{doubt}. {CHOOSE_TEXT}{no_header if _NUMBERED.search(doubt) else ''}")


def check_text_column(sample: Sample, place: str, labels_suffice: bool) -> None:
    """For a file whose user has not chosen."""
    sample = [each for each in sample if "text" in each[0]] or sample
    text = sample[0][0].get("text", "")
    titled = any("title" in roles for roles, _ in sample)
    if labels_suffice and not text and not titled:
        return
    rivals: list[str] = []
    if text and not any(has_words(fields.get(text)) for _, fields in sample):
        rivals += filter(is_prose, _unread_prose(sample))  # the first post, taken as a name
    if text.casefold() != "text":
        rivals += _as_wordy(sample, text) if text else []
        if 4 * sum(_holds_words(*each) for each in sample) <= len(sample):
            rivals += _unread_prose(sample)
    if text and rivals:
        raise _question(
            "its text could be in {} or in {}".format(*_told([text, rivals[0]], sample))
        )
    if rivals or not (text or titled):
        names = ", ".join(_told(rivals or sample[0][1], sample)) or "nothing"
        has = f"prose in {names}" if rivals else names
        raise _question(f"{place}: it has no text column, but it has {has}")
