"""Short hashes by which a bundle can tell that it was trained on a post. Public posts only:
anyone can test a guess against one.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

FILE = "training-posts.fingerprints"
SIZE = 6


def fingerprint(text: str) -> bytes:
    """The same whatever its case, spacing and punctuation."""
    letters = "".join(filter(str.isalnum, text.casefold()))
    return hashlib.sha256(letters.encode()).digest()[:SIZE]


def write_fingerprints(folder: Path, texts: Iterable[str]) -> None:
    (folder / FILE).write_bytes(b"".join(sorted(set(map(fingerprint, texts)))))


def read_fingerprints(folder: Path) -> frozenset[bytes]:
    packed = (folder / FILE).read_bytes() if (folder / FILE).is_file() else b""
    return frozenset(packed[start : start + SIZE] for start in range(0, len(packed), SIZE))
