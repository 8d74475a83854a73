"""Owner-only files that appear whole or not at all, and never in a project's place."""

import glob
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from trident_core.domain.errors import InputError, TridentError

PROJECT_EXTENSION = ".trident"
SQLITE_HEADER = b"SQLite format 3\0"
# On Windows a file takes its folder's permissions, and keeps them when it is moved.
PRIVATE_FOLDER = 0o700 if os.name == "posix" else 0o777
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


def why_denied(error: OSError) -> str:
    """Windows gives a file that is open elsewhere the same words as one that is forbidden."""
    if isinstance(error, PermissionError):
        return "it is open in another program, or you lack permission. If it is open, close it"
    return error.strerror or "the system gave no reason"


def draft_of(path: Path) -> Path:
    """The start of the name of every draft of this file."""
    return path.with_name(f".{path.name}.writing")


def _hold(marker: Path) -> IO[bytes]:
    """While it is open, Windows cannot remove the file and other systems cannot lock it."""
    file = marker.open("ab")
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise
        except OSError:
            pass  # some shared file systems have no locks
    return file


def sweep_drafts(path: Path, but: Path | None = None) -> int:
    """Removes what killed runs left beside `path`, and counts the drafts that live runs hold."""
    live = 0
    for marker in path.parent.glob(f"{glob.escape(draft_of(path).name)}-*/held"):
        if marker.parent == but:
            continue
        try:
            _hold(marker).close()
            marker.unlink()
            shutil.rmtree(marker.parent, ignore_errors=True)
        except OSError:
            live += 1
    return live


@contextmanager
def drafting(path: Path, alone: bool = False) -> Iterator[Path]:
    """Yields a free name in a hidden folder beside `path`, which no other run shares.

    `alone` is for a run that also keeps work under a fixed name, and so can have no rival.
    """
    folder = path.with_name(f"{draft_of(path).name}-{secrets.token_hex(4)}")
    try:
        folder.mkdir(mode=PRIVATE_FOLDER)
        with _hold(folder / "held"):
            if sweep_drafts(path, but=folder) and alone:
                raise InputError(f"Another run is writing {path.name}. Choose another name.")
            yield folder / "draft"
    except OSError as error:
        raise TridentError(f"{path.name} could not be written: {why_denied(error)}.") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path, is_project: bool = False) -> Iterator[Path]:
    """Yields a file to write; it takes the place of `path` only on success."""
    if not is_project:
        refuse_project(path)
    with drafting(path) as draft:
        create_private(draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
