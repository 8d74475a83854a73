"""Excel workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineWorkbook

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.native import cell_text, flat, flat_table, ordered_columns
from trident_core.exchange.rows import (
    Output,
    ReadOptions,
    Row,
    Rows,
    check_whole_size,
    damage_named,
    opened_zip,
)
from trident_core.exchange.tables.columns import guess_roles
from trident_core.exchange.tables.header import table_rows

MAX_CELLS = 50_000_000
MAX_EMPTY_CELLS = 2_000_000  # and 50 more for each cell that is filled
CELL_CHARACTERS = 16_000  # Excel's 32,767 counts an emoji twice
_DAMAGED = "it is damaged, protected by a password, or not a workbook"
_STRAY = "Delete any stray cell far below or beside the table"
_TOO_LARGE = "A workbook holds at most 1,048,575 posts and 2 GB. Use CSV or JSON Lines."
_FILLED_CELL = re.compile(rb""" r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,200}(?<!/)>\s*<(?!/)""")
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|[a-z-]*table-cell)(?=[\s/>])([^<>]*)")
_REPEATS = re.compile(rb"""-repeated=["'](\d{1,12})""")
# XlsxWriter's _xHHHH_ codes would run together here and read back as other text.
_MISCODED = re.compile(r"(?<=_x[0-9A-Fa-f]{4})(?=_x|[\x00-\x08\x0b-\x1f\ufffe\uffff])")
_WIDTHS = {"text": 80, "evidence": 36, "factors": 36, "note": 30, "time": 21, "reviewed_at": 21}


def _check_area(area: int, filled: int) -> None:
    """The reader keeps every cell up to the furthest, whatever size the sheet claims."""
    if area > MAX_CELLS:
        raise InputError(f"a sheet passes the limit of {MAX_CELLS:,} cells. {_STRAY}")
    if area > MAX_EMPTY_CELLS + 50 * filled:
        raise InputError(f"a sheet passes the limit of {MAX_EMPTY_CELLS:,} empty cells. {_STRAY}")


def _check_excel_sheet(part: IO[bytes]) -> None:
    filled = width = height = 0
    while chunk := part.read(1 << 20) + part.readline(1 << 12):
        if cells := _FILLED_CELL.findall(chunk):
            letters, numbers = zip(*cells, strict=True)
            furthest = max(set(letters), key=lambda each: (len(each), each)).upper()
            column = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(furthest)))
            filled, width = filled + len(cells), max(width, column)
            height = max(height, *map(int, set(numbers)))
    _check_area(width * height, filled)


def _check_open_document(part: IO[bytes]) -> None:
    """Its rows and cells have no addresses, only counts of how often each repeats."""
    filled = width = height = row = column = 0
    for kind, attributes in (match.groups() for match in _OPEN_DOCUMENT_TAG.finditer(part.read())):
        repeats = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
        if kind == b"table":
            row = 0
        elif kind == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value-type" in attributes:
                filled, width, height = filled + 1, max(width, column), max(height, row)
    _check_area(width * height, filled)


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    check_whole_size(path.stat().st_size)
    if zipfile.is_zipfile(path):
        with opened_zip(path) as archive:
            for name in archive.namelist():
                with archive.open(name) as part:
                    (_check_open_document if name == "content.xml" else _check_excel_sheet)(part)
    with path.open("rb") as file, damage_named(_DAMAGED):
        book = CalamineWorkbook.from_filelike(file)
    with book:
        yield book


def sheet_names(path: Path) -> list[str]:
    with _opened(path) as book:
        return book.sheet_names


def _plain(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _lines(book: CalamineWorkbook, name: str) -> Iterator[tuple[str, list[Any]]]:
    with damage_named(_DAMAGED):
        sheet = book.get_sheet_by_name(name)
        for number, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            yield f"sheet {name}, row {number}", list(map(_plain, cells))


def read(path: Path, options: ReadOptions) -> Rows:
    """Every sheet that holds posts. If several do and none names authors, each is an author."""
    with _opened(path) as book:
        if missing := set(options.sheets) - set(book.sheet_names):
            raise InputError(f"it has no sheet called {min(missing)}")
        sheets, roles = {}, {}
        for name in options.sheets or book.sheet_names:
            rows, opening = table_rows(_lines(book, name), options), []
            for row in rows:
                opening.append(row)
                if isinstance(row, Row):
                    sheets[name] = chain(opening, rows)
                    roles[name] = guess_roles(list(row.cells), options.columns)
                    break
        with_text = [name for name in sheets if {"text", "title"} & set(roles[name])]
        chosen = list(sheets) if options.sheets or not with_text else with_text
        as_authors = options.sheet_authors
        if as_authors is None:
            as_authors = len(chosen) > 1 and not any("author" in roles[name] for name in chosen)
        yield from (Note(Heading.SHEETS, name) for name in chosen if len(book.sheet_names) > 1)
        yield from (Note(Heading.OTHER_SHEETS, n) for n in book.sheet_names if n not in chosen)
        for name in chosen:
            positions = count()
            for row in sheets[name]:
                if as_authors and isinstance(row, Row):
                    row = replace(row, implied={"author": name, "position": next(positions)})
                yield row


def _cell_parts(text: str) -> list[str]:
    parts = []
    for piece in _MISCODED.split(text):
        for at in range(0, len(piece), CELL_CHARACTERS):
            part = piece[at : at + CELL_CHARACTERS]
            parts += [part[:1], part[1:]] if _is_markup(part) else [part]
    return parts or [text]


def _is_markup(text: str) -> bool:
    """XlsxWriter would copy such a cell into the file unescaped."""
    return text.startswith("<r>") and text.endswith("</r>")


def _split_long_cells(row: dict[str, Any]) -> dict[str, Any]:
    for name, value in list(row.items()):
        if isinstance(value, str) and (
            len(value) > CELL_CHARACTERS or "_x" in value or "<r>" in value
        ):
            row[name], *rest = _cell_parts(value)
            row |= {f"{name} (continued {n})": part for n, part in enumerate(rest, 1)}
    return row


def _fill(book: Any, names: list[str], rows: Iterable[dict[str, Any]]) -> None:
    """Only strings and numbers are written, so no cell is ever a formula or a link."""
    sheet, bold = book.add_worksheet("Posts"), book.add_format({"bold": True})
    if len(names) > sheet.xls_colmax:
        raise InputError(f"A workbook holds at most {sheet.xls_colmax:,} columns. Use JSON Lines.")
    for column, name in enumerate(names):
        sheet.write_string(0, column, f"{name} " if _is_markup(name) else name, bold)
        sheet.set_column(column, column, _WIDTHS.get(name.removeprefix("model_"), 14))
    number = 0
    for number, row in enumerate(rows, 1):
        if number >= sheet.xls_rowmax:
            raise InputError(_TOO_LARGE)
        for column, value in enumerate(map(row.get, names)):
            if type(value) in (int, float) and abs(value or 0) < 1e15:
                sheet.write_number(number, column, value)
            elif text := cell_text(value):
                sheet.write_string(number, column, text)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(names) - 1)


def write(
    output: Output,
    row_of: Callable[[Record], dict[str, Any]] = flat,
    order: Callable[[Iterable[str]], list[str]] = ordered_columns,
) -> list[str]:
    from xlsxwriter import Workbook, exceptions

    table = flat_table(output, lambda each: _split_long_cells(row_of(each)), order)
    # The library's temporary files hold the posts, so they lie beside the draft, not in /tmp.
    scratch = output.path.parent
    try:
        with (
            table as (names, rows),
            Workbook(str(output.path), {"constant_memory": True, "tmpdir": str(scratch)}) as book,
        ):
            _fill(book, names or ["text"], rows)
    except exceptions.FileSizeError:
        raise InputError(_TOO_LARGE) from None
    except exceptions.FileCreateError as error:
        raise error.args[0] from None
    if any(name.endswith("(continued 1)") for name in names):
        return ["Text too long for one cell goes on in the columns marked “continued”."]
    return []
