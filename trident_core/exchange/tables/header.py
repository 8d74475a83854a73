"""Finds a table's header, and gives the rows under it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice
from statistics import median_high
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.domain.errors import InputError
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.rows import MAX_COLUMNS, ReadOptions, Row, Rows
from trident_core.exchange.tables.broken_rows import Shape
from trident_core.exchange.tables.cells import has_words, is_blank, is_prose
from trident_core.exchange.tables.columns import guess_roles

HEADER_SEARCH_ROWS = 30
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count):?", re.IGNORECASE)
_UNIT = re.compile(r"[-=`]+|\(.{1,20}\)")


def roles_as_header(cells: Sequence[Any], options: ReadOptions) -> dict[str, str]:
    names = [cell for cell in cells[:MAX_COLUMNS] if isinstance(cell, str) and len(cell) < 200]
    return guess_roles(names, options.columns) if options.header else {}


def header_index(head: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    """The first row that fits: it names the text or two other roles, and is no title or post."""
    widths = [max((n for n, c in enumerate(row, 1) if not is_blank(c)), default=0) for row in head]
    roles = [roles_as_header(cells, options) for cells in head]
    named = [n for n, found in enumerate(roles) if "text" in found or len(found) > 1]
    on_top = [n for n in named if max(widths[:n], default=0) < max(2, widths[n])]

    def is_borne_out(index: int) -> bool:
        """It has rows below it, and if any column has words, so has one that it names."""
        wordy = {n for row in head[index:] for n, cell in enumerate(row) if has_words(cell)}
        taken = {n for n, cell in enumerate(head[index]) if cell in roles[index].values()}
        return any(widths[index + 1 :]) and bool(wordy & taken or not wordy)

    def is_title(index: int) -> bool:
        later = [n for n in fitting if n > index and len(roles[n]) > 1]
        if "text" not in roles[index] and any("text" in roles[n] for n in later):
            return True
        return any(widths[n] > widths[index] and len(roles[n]) > len(roles[index]) for n in later)

    fitting = list(filter(is_borne_out, named))
    usual = median_high(list(filter(None, widths)) or [0])
    return next(
        chain(
            filterfalse(is_title, fitting),
            (n for n in on_top if widths[n] > 1 or name_key(roles[n].get("text", "")) == "text"),
            (n for n, width in enumerate(widths) if width >= min(2, usual)),
        )
    )


def _column_names(cells: Sequence[Any], place: str) -> list[str]:
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for index, cell in enumerate(cells, 1):
        name = given = f"column {index}" if is_blank(cell) else str(cell).strip()
        seen[given] += 1
        while name in names:
            name = f"{name} ({seen[given]})"
        names[name] = None
    for role, column in guess_roles(list(names), {}).items():
        if seen[column] > 1:
            raise InputError(f"{place}: two columns could be the {role}. Rename one of them")
    return list(names)


def _is_furniture(row: dict[str, Any], roles: dict[str, str]) -> bool:
    """A row of totals or units. It has no text, so no post can be lost with it."""
    texts = [row.get(roles[role]) for role in ("text", "title") if role in roles]
    if not texts or not all(map(is_blank, texts)):
        return False
    cells = [str(cell).strip() for cell in row.values() if not is_blank(cell)]
    return bool(cells and _TOTAL.fullmatch(cells[0])) or all(map(_UNIT.fullmatch, cells))


def _goes_on_with(header: Sequence[Any], cells: Sequence[Any]) -> bool:
    """Survey tools put the questions, and then their own codes, under the header."""
    pairs = zip(header, cells, strict=False)
    alike = sum(bool(key := name_key(str(a))) and key == name_key(str(b)) for a, b in pairs)
    return alike >= 3 or all(str(cell).startswith('{"ImportId"') for cell in cells)


def table_rows(lines: Iterable[tuple[str, Sequence[Any]]], options: ReadOptions) -> Rows:
    """Rows under a header. Titles, totals and repeats of the header are noted and passed over."""
    filled: Iterator[tuple[str, Sequence[Any]]] = (
        (place, cells) for place, cells in lines if not all(map(is_blank, cells))
    )
    head = list(islice(filled, HEADER_SEARCH_ROWS))
    if not head:
        return
    widest = max(len(cells) for _, cells in head)
    if widest > MAX_COLUMNS:
        raise InputError(f"it passes the limit of {MAX_COLUMNS:,} columns")
    start = header_index([cells for _, cells in head], options) if options.header else -1
    place, header = head[start] if options.header else ("", [""] * widest)
    yield from (Note(Heading.NOT_POSTS, above) for above, _ in head[: max(0, start)])
    names = _column_names(header, place)
    roles = guess_roles(names, options.columns)
    unnamed = [name for name, cell in zip(names, header, strict=True) if is_blank(cell)]
    under = head[start + 1 :]
    while under and _goes_on_with(header, under[0][1]):
        yield Note(Heading.NOT_POSTS, under.pop(0)[0])
    if is_prose(roles.get("text")):
        yield Note(Heading.HEADER, place)
    shape = Shape(names, roles, [cells for _, cells in under])
    for place, cells in chain(under, filled):
        row = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        if cells == header or (len(cells) <= len(names) and _is_furniture(row, roles)):
            yield Note(Heading.NOT_POSTS, place)
        elif fault := shape.misfit(cells):
            yield Row(place, row, fault=fault)
        else:
            for name in unnamed if options.header else ():
                if is_blank(row[name]) and name not in roles.values():
                    del row[name]
            yield Row(place, row)
