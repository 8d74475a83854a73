"""JSON, JSON Lines and Reddit's compressed dumps."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from trident_core.domain.errors import InputError
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats.json_writing import write_objects
from trident_core.exchange.formats.nesting import NOT_AN_OBJECT, records_in
from trident_core.exchange.native import nested
from trident_core.exchange.rows import (
    MAX_NESTING,
    File,
    Output,
    ReadOptions,
    Row,
    Rows,
    bounded_lines,
    decoded,
    read_whole,
)
from trident_core.exchange.tables.cells import whole_characters
from trident_core.exchange.tables.columns import guess_roles

_TOO_DEEP = f"it passes the limit of {MAX_NESTING} levels of nesting"
_REMARKS = ("#", "//", "```")
_ASSIGNMENT = re.compile(r"\A\s*[A-Za-z_][\w. ]{0,100}=")  # as in Twitter's tweets.js


def _too_deep(value: Any, room: int = MAX_NESTING) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(v, room - 1) for v in inner if isinstance(v, dict | list))


def _loads(source: str) -> Any:
    value = json.loads(source, strict=False)
    if "\\ud" in source or "\\uD" in source:
        value = json.loads(whole_characters(json.dumps(value, ensure_ascii=False)))
    return value


def _row(place: str, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(place, {}, fault=NOT_AN_OBJECT)
    return Row(place, {}, fault=_TOO_DEEP) if _too_deep(value) else Row(place, value)


def _lines(stream: IO[bytes], options: ReadOptions) -> Rows:
    with decoded(stream, options.encoding) as text:
        for number, line in enumerate(bounded_lines(text), 1):
            place = f"line {number}"
            try:
                if line.lstrip().startswith(_REMARKS):
                    yield Note(Heading.NOT_POSTS, place)
                elif line.strip():
                    yield _row(place, _loads(line))
            except RecursionError:
                yield Row(place, {}, fault=_TOO_DEEP)
            except ValueError as error:
                yield Row(
                    place, {}, fault=f"it is not valid JSON ({getattr(error, 'msg', 'a number')})"
                )


def line_rows(stream: IO[bytes], options: ReadOptions) -> Rows:
    return records_in(_lines(stream, options), options)


def read_lines(path: File, options: ReadOptions) -> Rows:
    with path.open("rb") as file:
        is_list = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    return read(path, options) if is_list else line_rows(path.open("rb"), options)


def read_compressed(path: Path, options: ReadOptions) -> Rows:
    import zstandard

    def chunks(file: IO[bytes]) -> Iterator[bytes]:
        # Driven by hand because the library's stream reader takes a cut-off file for a whole one.
        unpacker = zstandard.ZstdDecompressor(max_window_size=2**31)
        frame, unfinished = unpacker.decompressobj(), False
        while packed := file.read(4096):
            while packed:
                yield frame.decompress(packed)
                packed, unfinished = frame.unused_data, not frame.eof
                frame = frame if unfinished else unpacker.decompressobj()
        if unfinished:
            raise InputError("it ends in the middle: the download or copy was cut short")

    try:
        with path.open("rb") as file:
            yield from line_rows(io.BufferedReader(_ChunkStream(chunks(file))), options)
    except zstandard.ZstdError:
        raise InputError("it is damaged, or not a .zst file") from None


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


def _by_row(value: Any, options: ReadOptions) -> list[Any]:
    """Unless told otherwise, pandas saves a table as an object of columns, by row number."""
    table = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells
        for name, cells in (value.items() if isinstance(value, dict) else ())
    }
    texts = table.get(guess_roles(list(table), options.columns).get("text"))
    if not isinstance(texts, dict) or dict in map(type, texts.values()):
        return [value]
    aligned = (isinstance(cells, dict) and cells.keys() == texts.keys() for cells in table.values())
    if not (all(aligned) and all(str(number).isdecimal() for number in texts)):
        return [value]
    return [{name: cells[number] for name, cells in table.items()} for number in texts]


def read(path: File, options: ReadOptions) -> Rows:
    """A list of records, one object, a table by columns, or JSON Lines."""
    try:
        value = _loads(_ASSIGNMENT.sub("", read_whole(path, options.encoding)))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        if getattr(error, "msg", "") == "Extra data":
            return line_rows(path.open("rb"), options)
        raise InputError(f"it is not valid JSON: {error}") from None
    items = enumerate(value if isinstance(value, list) else _by_row(value, options), 1)
    return records_in((_row(f"item {number}", item) for number, item in items), options)


def write_lines(output: Output) -> list[str]:
    write_objects(map(nested, output.records()), output.path)
    return []


def write(output: Output) -> list[str]:
    write_objects(map(nested, output.records()), output.path, as_list=True)
    return []
