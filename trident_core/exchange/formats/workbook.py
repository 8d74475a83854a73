"""Excel workbooks."""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.native import cell_text, flat, flat_table, ordered_columns
from trident_core.exchange.rows import Output, ReadOptions, Row, check_whole_size
from trident_core.exchange.tables.columns import guess_roles, table_rows

MAX_CELLS = 50_000_000
CELL_CHARACTERS = 16_000  # Excel's 32,767 counts an emoji twice
_DAMAGED = "it is damaged, protected by a password, or not a workbook"
_TOO_LARGE = "A workbook holds at most 1,048,575 posts and 2 GB. Use CSV or JSON Lines."
_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
# XlsxWriter's _xHHHH_ codes would run together here and read back as other text.
_MISCODED = re.compile(r"(?<=_x[0-9A-Fa-f]{4})(?=_x|[\x00-\x08\x0b-\x1f\ufffe\uffff])")
_WIDTHS = {"text": 80, "evidence": 36, "factors": 36, "note": 30, "time": 21, "reviewed_at": 21}


def _check_size(path: Path) -> None:
    """A small file can unpack to, or claim, far more than memory holds."""
    check_whole_size(path.stat().st_size)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_whole_size(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as part:
                size = _DIMENSION.search(part.read(4096))
            if size and 26 ** (len(size[1]) - 1) * int(size[2]) > MAX_CELLS:
                raise InputError(f"a sheet passes the limit of {MAX_CELLS:,} cells")


def _open(path: Path) -> CalamineWorkbook:
    try:
        _check_size(path)
        return CalamineWorkbook.from_path(path)
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(_DAMAGED) from None


def sheet_names(path: Path) -> list[str]:
    with _open(path) as book:
        return book.sheet_names


def _plain(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _sheet_rows(book: CalamineWorkbook, name: str, options: ReadOptions) -> Iterator[Row]:
    try:
        sheet = book.get_sheet_by_name(name)
    except CalamineError:
        raise InputError(_DAMAGED) from None
    rows = enumerate(sheet.iter_rows() if sheet.height else (), 1)
    lines = ((f"sheet {name}, row {number}", list(map(_plain, cells))) for number, cells in rows)
    return table_rows(lines, options, even=True)


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    """Every sheet that holds posts. If several do and none names authors, each is an author."""
    with _open(path) as book:
        if missing := set(options.sheets) - set(book.sheet_names):
            raise InputError(f"it has no sheet called {min(missing)}")
        sheets, roles = {}, {}
        for name in options.sheets or book.sheet_names:
            rows = _sheet_rows(book, name, options)
            if first := next(rows, None):
                sheets[name] = chain([first], rows)
                roles[name] = guess_roles(list(first.cells), options.columns)
        with_text = [name for name in sheets if {"text", "title"} & set(roles[name])]
        chosen = list(sheets) if options.sheets or not with_text else with_text
        as_authors = options.sheet_authors
        if as_authors is None:
            as_authors = len(chosen) > 1 and not any("author" in roles[name] for name in chosen)
        for name in chosen:
            for position, row in enumerate(sheets[name]):
                implied = {"author": name, "position": position}
                yield replace(row, implied=implied) if as_authors else row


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
    # The library's temporary files hold the posts, so they lie beside the export, not in /tmp.
    scratch = output.path.with_name(f"{output.path.name}.parts")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)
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
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if any(name.endswith("(continued 1)") for name in names):
        return ["Text too long for one cell goes on in the columns marked “continued”."]
    return []
