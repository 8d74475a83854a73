"""JSON, JSON Lines and Reddit's compressed dumps, with other tools' records told by shape."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from trident_core.domain.errors import InputError
from trident_core.exchange.formats import doccano, label_studio
from trident_core.exchange.formats.json_writing import write_objects
from trident_core.exchange.native import nested
from trident_core.exchange.rows import (
    MAX_NESTING,
    Output,
    ReadOptions,
    Row,
    bounded_lines,
    decoded,
    read_whole,
)

_TOO_DEEP = f"it passes the limit of {MAX_NESTING} levels of nesting"
_REMARKS = ("#", "//", "```")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def _too_deep(value: Any, room: int = MAX_NESTING) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(v, room - 1) for v in inner if isinstance(v, dict | list))


def _loads(source: str) -> Any:
    value = json.loads(source, strict=False)
    # Half an emoji, left by a tool that cut a post, cannot be stored or written again.
    if "\\ud" in source or "\\uD" in source:
        value = json.loads(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def _row(place: str, value: Any, options: ReadOptions) -> Row:
    if not isinstance(value, dict):
        return Row(place, {}, fault="it is not a JSON object")
    if _too_deep(value):
        return Row(place, {}, fault=_TOO_DEEP)
    for tool, name in ((label_studio, "label-studio"), (doccano, "doccano")):
        if options.format == name or tool.recognises(value):
            try:
                return Row(place, tool.to_cells(value, options))
            except (AttributeError, KeyError, TypeError, ValueError):
                return Row(place, {}, fault=f"it is not a record as {name} writes one")
    return Row(place, value)


def line_rows(stream: IO[bytes], options: ReadOptions) -> Iterator[Row]:
    with decoded(stream, options.encoding) as text:
        for number, line in enumerate(bounded_lines(text), 1):
            place = f"line {number}"
            try:
                if line.strip() and not line.lstrip().startswith(_REMARKS):
                    yield _row(place, _loads(line), options)
            except RecursionError:
                yield Row(place, {}, fault=_TOO_DEEP)
            except ValueError as error:
                yield Row(
                    place, {}, fault=f"it is not valid JSON ({getattr(error, 'msg', 'a number')})"
                )


def read_lines(path: Path, options: ReadOptions) -> Iterator[Row]:
    with path.open("rb") as file:
        is_list = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    return read(path, options) if is_list else line_rows(path.open("rb"), options)


def read_compressed(path: Path, options: ReadOptions) -> Iterator[Row]:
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


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    """A list of records, an object that holds one such list, one record, or JSON Lines."""
    try:
        value = _loads(read_whole(path, options.encoding))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        if getattr(error, "msg", "") == "Extra data":
            yield from line_rows(path.open("rb"), options)
            return
        raise InputError(f"it is not valid JSON: {error}") from None
    if isinstance(value, dict) and "text" not in value and not label_studio.recognises(value):
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        value = lists[0] if len(lists) == 1 else value
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        yield _row(f"item {number}", item, options)


def write_lines(output: Output) -> list[str]:
    write_objects(map(nested, output.records()), output.path)
    return []


def write(output: Output) -> list[str]:
    write_objects(map(nested, output.records()), output.path, as_list=True)
    return []
