"""Guesses which column is which, and where a table's header is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.domain.errors import InputError
from trident_core.exchange.rows import MAX_COLUMNS, ReadOptions, Row

HEADER_SEARCH_ROWS = 30
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count):?", re.IGNORECASE)
_UNIT = re.compile(r"[-=`]+|\(.{1,20}\)")

# Names in order of preference.
_ALIASES = {
    "text": "text|post|post text|reddit post|selftext|body|content|message|comment|tweet|posts",
    "title": "",
    "id": "id|row id|post id|message id|comment id|tweet id|uid",
    "author": "author|anon user id|author id|user id|user|username|author name|writer",
    "time": (
        "time|created utc|timestamp|datetime|date|created at|created|posted at|posted|post date"
    ),
    "position": "position",
    "level": "level|suicide risk|risk level|suicide risk level|risk|label",
    "timing": "timing",
    "evidence": "evidence|evidence for suicide risk level",
    "factors": "factors|risk factors",
}
ROLES = tuple(_ALIASES)
LABEL_ROLES = ("level", "timing", "evidence", "factors")
_NAMES = {role: [name_key(n) for n in names.split("|") if n] for role, names in _ALIASES.items()}

# Columns that this product writes, read back under the same names.
LABEL_DETAILS = ("evidence_spans", "factor_evidence", "classes", "layers", "annotations")
MODEL_DETAILS = (
    "model",
    "model_name",
    "probabilities",
    "timing_probabilities",
    "factor_scores",
    "raised_by",
    "error",
)
MODEL_COLUMNS = tuple(
    f"model_{name}" for name in (*LABEL_ROLES, "evidence_spans", "factor_evidence", "error")
)
REVIEW_DETAILS = ("reviewer", "reviewed_at", "status", "note", "blind", "seconds")
FLAGS = ("differing", "raised_unconfirmed")
LINKS = ("draft", "review_id", "review_saw", "review_restates")
LOGS = ("follow_up_log", "undo_log")
FOLLOW_UP = ("follow_up", "follow_up_owner", "follow_up_due", "follow_up_note")


def guess_roles(columns: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """From role to column. `chosen` overrules the guess."""
    by_name = {name_key(column): column for column in reversed(columns)}
    roles: dict[str, str] = {}
    for role, wanted in chosen.items():
        column = wanted if wanted in columns else by_name.get(name_key(wanted))
        if wanted and column is not None:
            roles[role] = column
    for role in ROLES:
        free = (
            by_name[n] for n in _NAMES[role] if n in by_name and by_name[n] not in roles.values()
        )
        if role not in chosen and (column := next(free, None)) is not None:
            roles[role] = column

    implied = {}
    if "rowid" in by_name and "postid" in by_name:  # the shared task's place in a sequence
        implied["position"] = by_name["postid"]
    if "title" in by_name and name_key(roles.get("text", "body")) in ("selftext", "body"):
        implied["title"] = by_name["title"]
    for role, column in implied.items():
        if role not in chosen and column not in roles.values():
            roles.setdefault(role, column)
    return roles


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def header_merit(cells: Sequence[Any], options: ReadOptions) -> int:
    """How many roles a row would fill as the header."""
    names = [cell for cell in cells if isinstance(cell, str) and len(cell) < 100]
    return len(guess_roles(names, options.columns))


def _header_index(head: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    merits = [header_merit(cells, options) for cells in head]
    if max(merits):
        return merits.index(max(merits))
    filled = [sum(not is_blank(cell) for cell in cells) for cells in head]
    return next(index for index, count in enumerate(filled) if count >= min(2, max(filled)))


def _column_names(cells: Sequence[Any], place: str) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for index, cell in enumerate(cells, 1):
        name = f"column {index}" if is_blank(cell) else str(cell).strip()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    for role, column in guess_roles(names, {}).items():
        if seen[column] > 1:
            raise InputError(f"{place}: two columns could be the {role}. Rename one of them")
    return names


def _is_furniture(row: dict[str, Any], text_column: str | None) -> bool:
    """A row of totals or units. It has no text, so no post can be lost with it."""
    if text_column is None or not is_blank(row.get(text_column)):
        return False
    cells = [str(cell).strip() for cell in row.values() if not is_blank(cell)]
    return bool(cells and _TOTAL.fullmatch(cells[0])) or all(map(_UNIT.fullmatch, cells))


def table_rows(
    lines: Iterable[tuple[str, Sequence[Any]]], options: ReadOptions, even: bool = False
) -> Iterator[Row]:
    """Rows under a header, passing over titles, empty rows and repeats of the header.

    `even` says that a row's cells cannot have shifted, as they can in a text file.
    """
    filled = ((place, cells) for place, cells in lines if not all(map(is_blank, cells)))
    head = list(islice(filled, HEADER_SEARCH_ROWS))
    if not head:
        return
    widest = max(len(cells) for _, cells in head)
    if widest > MAX_COLUMNS:
        raise InputError(f"it passes the limit of {MAX_COLUMNS:,} columns")
    start = _header_index([cells for _, cells in head], options) if options.header else -1
    place, header = head[start] if options.header else ("", [""] * widest)
    names = _column_names(header, place)
    text_column = guess_roles(names, options.columns).get("text")
    unnamed = [name for name, cell in zip(names, header, strict=True) if is_blank(cell)]
    for place, cells in chain(head[start + 1 :], filled):
        if cells == header:
            continue
        if not even and not all(map(is_blank, cells[len(names) :])):
            fault = (
                "it has more cells than the header. Put quotes around text that holds a separator"
            )
            yield Row(place, {}, fault=fault)
            continue
        row = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        for name in unnamed if options.header else ():
            if is_blank(row[name]):
                del row[name]
        if not _is_furniture(row, text_column):
            yield Row(place, row)
