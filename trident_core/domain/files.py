"""Owner-only files that appear whole or not at all, and never in a project's place."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trident_core.domain.errors import InputError, TridentError

PROJECT_EXTENSION = ".trident"
SQLITE_HEADER = b"SQLite format 3\0"
_PAGE = 4096
_PACKED = (b"PK\3\4", b"PAR1", b"%PDF", b"\x28\xb5\x2f\xfd")


def _looks_like_project(path: Path) -> bool:
    """A project can have any name. An encrypted one is whole pages that do not compress."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size % _PAGE == 0:
            with path.open("rb") as file:
                page = file.read(_PAGE)
            random = len(zlib.compress(page)) >= _PAGE and not page.startswith(_PACKED)
            return random or page.startswith(SQLITE_HEADER)
    return False


def refuse_project(path: Path) -> None:
    name = path.name.removesuffix("-wal").removesuffix("-shm")
    if name.lower().endswith(PROJECT_EXTENSION) or _looks_like_project(path.with_name(name or "-")):
        raise InputError(f"{path.name} is a project's name. Choose another, so that none is lost.")


def create_private(path: Path) -> None:
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.writing")


@contextmanager
def replacing(path: Path, is_project: bool = False) -> Iterator[Path]:
    """Yields a file beside `path` to write; it takes the place of `path` only on success."""
    if not is_project:
        refuse_project(path)
    draft = draft_of(path)
    try:
        try:
            draft.unlink(missing_ok=True)
            create_private(draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            if draft.exists():
                draft.unlink()
    except OSError as error:
        raise TridentError(f"{path.name} could not be written: {error.strerror}.") from None
