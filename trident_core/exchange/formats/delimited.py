"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from trident_core.domain.errors import InputError
from trident_core.exchange.native import cell_text, flat_table
from trident_core.exchange.rows import (
    MAX_LINE_CHARACTERS,
    File,
    Output,
    ReadOptions,
    Rows,
    bounded_lines,
    decoded,
)
from trident_core.exchange.tables.header import (
    HEADER_SEARCH_ROWS,
    header_index,
    roles_as_header,
    table_rows,
)

csv.field_size_limit(MAX_LINE_CHARACTERS)

_SEPARATORS = ",;\t|"
# A spreadsheet runs a cell that starts like this. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_GUARD_NOTE = (
    "Cells that a spreadsheet would run as formulas start with an added apostrophe. "
    "Importing the file here removes it."
)


def _header_line(head: Sequence[str], separator: str, options: ReadOptions) -> tuple[str, int]:
    """The line that would be the header under this separator, and how many roles it would fill."""
    rows = [[cell.strip(' "\r\n') for cell in line[:20_000].split(separator)] for line in head]
    index = header_index(rows, options)
    names = [cell for cell in rows[index] if not cell.endswith(tuple(_SEPARATORS))]
    return head[index], len(roles_as_header(names, options))


def _separator(head: Sequence[str], options: ReadOptions, usual: str) -> str:
    def merit(separator: str) -> tuple[int, int]:
        header, roles = _header_line(head, separator, options)
        counts = sorted(line.count(separator) for line in head if line.strip()) or [0]
        return roles, header.count(separator) if roles else counts[len(counts) // 3]

    return max(dict.fromkeys(usual + _SEPARATORS), key=merit)


def is_table(path: Path, options: ReadOptions) -> bool:
    """Whether a text file has tabs between its words, or starts with a header."""
    with decoded(path.open("rb"), options.encoding) as text:
        head = list(islice(filter(str.strip, bounded_lines(text)), HEADER_SEARCH_ROWS))
    if len(head) < 2:
        return False
    separator = _separator(head, options, "\t")
    header, roles = _header_line(head, separator, options)
    if separator == "\t" and "\t" in header.strip():
        return roles > 0 or all("\t" in line.strip() for line in head)
    return header == head[0] and (roles > 1 or header.strip().casefold() == "text")


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _may_be_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether several lines of one quoted record would each do as a row, under like ids."""
    if not width or any('""' in line for line in lines):  # only a program that quotes does that
        return False
    whole = [line for line in lines if line.count(separator) == width]
    tabs = separator == "\t"  # posts seldom hold one, so a row that lacks its last cells shows too
    rows = [line for line in lines if separator in line] if tabs else whole
    starts = [re.sub(r"\d+", "0", line.partition(separator)[0]) for line in rows]
    return (tabs and len(whole) > 1) or (
        len(rows) > 1 and "0" in starts[0] and starts[0] in starts[1:]
    )


def _cells(
    lines: Iterator[str], separator: str, header: str, quotes: bool | None
) -> Iterator[tuple[str, list[str]]]:
    """Many programs write TSV with no quoting, so there a mark that encloses nothing is text."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    width = header.count(separator)
    doubtful = quotes is None and not header.startswith('"')
    reader = partial(
        csv.reader,
        delimiter=separator,
        # A header typed as "id, text" says that the space belongs to the separator.
        skipinitialspace=header.count(f"{separator} ") == width > 0,
        quoting=csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL,
        strict=True,
    )
    for number in count(1):
        taken.clear()
        try:
            cells = next(reader(iter(feed, "")), None)
        except csv.Error:
            if not doubtful or separator != "\t":
                raise InputError(
                    f"row {number}: a quotation mark is not closed, or not doubled inside a quoted "
                    "cell. Mend it, or read quotation marks as text (--no-quotes)"
                ) from None
            again.extendleft(filter(None, reversed(taken[1:])))
            del taken[1:]
            cells = taken[0].rstrip("\r\n").split(separator)
        if cells is None:
            return
        if doubtful and len(taken) > 1 and _may_be_rows(taken, separator, width):
            raise InputError(
                f"row {number}: quotation marks join {len(taken)} lines, which could be one row or "
                "several. Say whether they enclose cells (--quotes or --no-quotes)"
            )
        yield f"row {number}", list(map(_unguarded, cells))


def read(path: File, options: ReadOptions) -> Rows:
    with decoded(path.open("rb"), options.encoding) as text:
        lines = bounded_lines(text)
        head = list(islice(lines, HEADER_SEARCH_ROWS)) or [""]
        separator = _separator(
            head, options, "\t" if path.suffix.lower() in (".tsv", ".txt") else ","
        )
        header, _ = _header_line(head, separator, options)
        cells = _cells(chain(head, lines), separator, header, options.quotes)
        yield from table_rows(cells, options)


def write_table(
    path: Path, rows: Iterable[Iterable[Any]], separator: str = ",", encoding: str = "utf-8-sig"
) -> list[str]:
    """The byte-order mark of the default encoding is what makes Excel read UTF-8."""
    guarded = False
    with path.open("w", encoding=encoding, newline="") as file:
        # Quoting all keeps a cell whole in a spreadsheet that expects another separator.
        writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
        for row in rows:
            cells = list(row)
            for place, value in enumerate(cells):
                if isinstance(value, bool):
                    cells[place] = cell_text(value)
                elif value and isinstance(value, str) and _FORMULA.match(value):
                    cells[place], guarded = f"'{value}", True
            writer.writerow(cells)
    return [_GUARD_NOTE] if guarded else []


def write_csv(output: Output, separator: str = ",") -> list[str]:
    with flat_table(output) as (names, rows):
        table = chain([names], (map(row.get, names) for row in rows))
        return write_table(output.path, table, separator)


def write_tsv(output: Output) -> list[str]:
    return write_csv(output, "\t")
