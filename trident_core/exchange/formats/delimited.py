"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from trident_core.domain.errors import InputError
from trident_core.exchange.native import cell_text, flat_table
from trident_core.exchange.rows import (
    MAX_LINE_CHARACTERS,
    Output,
    ReadOptions,
    Row,
    bounded_lines,
    decoded,
)
from trident_core.exchange.tables.columns import HEADER_SEARCH_ROWS, header_merit, table_rows

csv.field_size_limit(MAX_LINE_CHARACTERS)

# A spreadsheet runs a cell that starts like this. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_GUARD_NOTE = (
    "Cells that a spreadsheet would run as formulas start with an added apostrophe. "
    "Importing the file here removes it."
)


def _separator(head: Sequence[str], options: ReadOptions, usual: str) -> str:
    """The one under which some line makes the best header."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [
            [cell.strip(' "') for cell in line[:20_000].rstrip().split(separator)] for line in head
        ]
        merits = [header_merit(cells, options) if options.header else 0 for cells in rows]
        if max(merits, default=0):
            return max(merits), len(rows[merits.index(max(merits))])
        widths = sorted(len(cells) for cells in rows if any(cells)) or [1]
        return 0, widths[len(widths) // 3]

    return max(dict.fromkeys(usual + ",;\t|"), key=merit)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _cells(lines: Iterable[str], separator: str, spaced: bool) -> Iterator[tuple[str, list[str]]]:
    number = 0
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
        for number, cells in enumerate(rows, 1):
            yield f"row {number}", list(map(_unguarded, cells))
    except csv.Error:
        raise InputError(
            f"row {number + 1}: a quotation mark is not closed, or not doubled inside a quoted cell"
        ) from None


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    with decoded(path.open("rb"), options.encoding) as text:
        lines = bounded_lines(text)
        head = list(islice(lines, HEADER_SEARCH_ROWS))
        separator = _separator(head, options, "\t" if path.suffix.lower() == ".tsv" else ",")
        # A header typed as "id, text" says that the space belongs to the separator.
        header = max(
            head, key=lambda line: header_merit(line.split(separator), options), default=""
        )
        spaced = header.count(f"{separator} ") == header.count(separator) > 0
        yield from table_rows(_cells(chain(head, lines), separator, spaced), options)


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
