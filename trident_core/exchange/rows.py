"""What every format's reader and writer take and give, and the limits that all of them keep."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any, Literal

from trident_core.domain.codebook import BUILT_IN, Codebook
from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.exchange.account import Note

MAX_LINE_CHARACTERS = 8_000_000
MAX_WHOLE_FILE_BYTES = 1_000_000_000
MAX_NESTING = 40
MAX_COLUMNS = 1_000
MAX_SPANS = 200


@dataclass(frozen=True)
class ReadOptions:
    """A user's corrections to what a reader would guess.

    `columns` maps a role to a column, or to "" for none. `label_map` maps a label outside the
    codebook to a level or factor, or to "" to drop it. `records` are dotted paths to the lists of
    posts in nested JSON. `quotes` says whether a quotation mark in a table encloses a cell.
    """

    format: str | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    sheet_authors: bool | None = None
    header: bool = True
    date_order: Literal["dmy", "mdy"] | None = None
    offsets: Literal["code-points", "utf-16"] | None = None
    codebook: Codebook = BUILT_IN
    records: tuple[str, ...] = ()
    quotes: bool | None = None
    new_versions: bool = False  # other text under a known id is that post, edited


class Purpose(Enum):
    EVERYTHING = auto()
    POSTS = auto()  # labels are passed along unread, and no post is too long
    LABELS = auto()  # text may be missing, and times are not read


# Called once for each pass that a writer needs, so that no writer holds every record.
Records = Callable[[], Iterable[Record]]


@dataclass(frozen=True)
class Output:
    """What every format's writer takes."""

    records: Records
    path: Path
    codebook: Codebook = BUILT_IN


@dataclass(frozen=True, slots=True)
class Row:
    """A record as its file spells it. `implied` holds what its place says, such as its author.

    An `optional` one comes from a list that may also hold events which are not posts. `outer` has
    the fields of the objects around it, which can fill a role but do not travel with the post.
    """

    place: str
    cells: dict[str, Any]
    implied: Mapping[str, Any] = field(default_factory=dict)
    fault: str | None = None
    optional: bool = False
    outer: Mapping[str, Any] = field(default_factory=dict)


Rows = Iterator[Row | Note]
File = Path | zipfile.Path


@dataclass(frozen=True, slots=True)
class Problem:
    """A row that cannot be taken."""

    place: str
    reason: str
    unknown_labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class RowError(Exception):
    """Raised while one row is parsed; the reader adds the row's place."""

    def __init__(self, reason: str, unknown_labels: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.unknown_labels = unknown_labels


@contextmanager
def decoded(stream: IO[bytes], encoding: str | None) -> Iterator[IO[str]]:
    try:
        text = io.TextIOWrapper(stream, encoding or "utf-8-sig", newline="")
    except (LookupError, ValueError):
        stream.close()
        raise InputError(f"there is no encoding called {encoding}") from None
    try:
        with text:
            yield text
    except UnicodeError:
        raise InputError(
            f"it is not {encoding or 'UTF-8'} text. Name its encoding (--encoding), "
            "such as cp1252 or utf-16, or save it as UTF-8"
        ) from None


def bounded_lines(text: IO[str]) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_LINE_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"line {number} passes the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
        yield line


def check_whole_size(size: int) -> None:
    """For formats that must be held in memory whole."""
    if size > MAX_WHOLE_FILE_BYTES:
        raise InputError(
            f"it passes the limit of {MAX_WHOLE_FILE_BYTES // 10**6:,} MB for this format. "
            "JSON Lines and CSV have no such limit"
        )


@contextmanager
def damage_named(message: str) -> Iterator[None]:
    """Libraries raise anything for a damaged file, and a panic in Rust is not even an Exception."""
    try:
        yield
    except (InputError, GeneratorExit, KeyboardInterrupt):
        raise
    except BaseException:
        raise InputError(message) from None


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """A small archive can unpack to far more than memory holds."""
    damaged = damage_named("it is damaged, or protected by a password")
    with path.open("rb") as file, damaged, zipfile.ZipFile(file) as archive:
        check_whole_size(sum(part.file_size for part in archive.infolist()))
        yield archive


def read_whole(path: File, encoding: str | None) -> str:
    if isinstance(path, Path):  # an archive was checked when it was opened
        check_whole_size(path.stat().st_size)
    with decoded(path.open("rb"), encoding) as text:
        return text.read()
