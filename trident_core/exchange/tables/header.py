"""Finds a table's header, and gives the rows under it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from trident_core.domain.errors import InputError
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.rows import MAX_COLUMNS, ReadOptions, Row, Rows
from trident_core.exchange.tables.cells import is_blank, is_prose
from trident_core.exchange.tables.columns import guess_roles

HEADER_SEARCH_ROWS = 30
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count):?", re.IGNORECASE)
_UNIT = re.compile(r"[-=`]+|\(.{1,20}\)")
_QUOTE_IT = "Put quotes around text that holds a separator or a line break"


def roles_as_header(cells: Sequence[Any], options: ReadOptions) -> dict[str, str]:
    names = [cell for cell in cells[:MAX_COLUMNS] if isinstance(cell, str) and len(cell) < 200]
    return guess_roles(names, options.columns) if options.header else {}


def header_index(head: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    """The first row that fits: it names the text or two other roles, and is no title or post."""
    widths = [max((n for n, c in enumerate(row, 1) if not is_blank(c)), default=0) for row in head]
    roles = [roles_as_header(cells, options) for cells in head]

    def is_post(index: int) -> bool:
        prose = (cell for cell in head[index] if is_prose(cell))
        under_another = max(widths[:index], default=0) >= max(2, widths[index])
        return under_another and any(cell not in roles[index].values() for cell in prose)

    def is_title(index: int) -> bool:
        later = (n for n in fitting if n > index)
        return any(widths[n] > widths[index] and len(roles[n]) > len(roles[index]) for n in later)

    fitting = [n for n, r in enumerate(roles) if ("text" in r or len(r) > 1) and not is_post(n)]
    wide = (n for n, width in enumerate(widths) if width >= min(2, max(widths)))
    return next(chain((n for n in fitting if not is_title(n)), wide))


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


def _misfit(cells: Sequence[Any], names: list[str], roles: dict[str, str]) -> str | None:
    """Empty cells may be left off a row's end, but a post must not have been cut in two."""
    if not all(map(is_blank, cells[len(names) :])):
        return f"it has more cells than the header. {_QUOTE_IT}"
    row = dict(zip(names, cells, strict=False))
    texts = [roles[role] for role in ("text", "title") if role in roles]
    if texts and not any(name in row for name in texts):
        return f"it has fewer cells than the header, and no text. {_QUOTE_IT}"
    suspect = len(cells) < len(names) or (texts and all(is_blank(row.get(n)) for n in texts))
    if suspect and names[0] not in texts and is_prose(cells[0]):
        return f"it starts with what looks like the rest of a post. {_QUOTE_IT}"
    return None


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
    for place, cells in chain(head[start + 1 :], filled):
        row = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        if cells == header or (len(cells) <= len(names) and _is_furniture(row, roles)):
            yield Note(Heading.NOT_POSTS, place)
        elif fault := _misfit(cells, names, roles):
            yield Row(place, row, fault=fault)
        else:
            for name in unnamed if options.header else ():
                if is_blank(row[name]) and name not in roles.values():
                    del row[name]
            yield Row(place, row)
