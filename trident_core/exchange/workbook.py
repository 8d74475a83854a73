"""Excel workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.columns import guess_roles, table_rows
from trident_core.exchange.native import Records, flat, flat_table, ordered_columns
from trident_core.exchange.rows import ReadOptions, Row, check_whole_size
from trident_core.exchange.sheet import write_sheet

MAX_CELLS = 50_000_000
CELL_CHARACTERS = 16_000  # Excel's 32,767 counts an emoji twice
_DAMAGED = "it is damaged, protected by a password, or not a workbook"
_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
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


def _split_long_cells(row: dict[str, Any]) -> dict[str, Any]:
    for name in [n for n, v in row.items() if type(v) is str and len(v) > CELL_CHARACTERS]:
        text = row[name]
        row[name], *rest = (
            text[start : start + CELL_CHARACTERS] for start in range(0, len(text), CELL_CHARACTERS)
        )
        row |= {f"{name} (continued {n})": part for n, part in enumerate(rest, 1)}
    return row


def write(
    records: Records,
    path: Path,
    row_of: Callable[[Record], dict[str, Any]] = flat,
    order: Callable[[Iterable[str]], list[str]] = ordered_columns,
) -> list[str]:
    names, rows = flat_table(records, lambda record: _split_long_cells(row_of(record)), order)
    widths = {name: _WIDTHS.get(name.removeprefix("model_"), 14) for name in names}
    write_sheet(path, widths or {"text": _WIDTHS["text"]}, rows)
    if any(name.endswith("(continued 1)") for name in names):
        return ["Text too long for one cell goes on in the columns marked “continued”."]
    return []
