"""Owner-only files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trident_core.domain.errors import TridentError


def create_private(path: Path) -> None:
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file beside `path` to write; it takes the place of `path` only on success."""
    draft = path.with_name(f".{path.name}.writing")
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
