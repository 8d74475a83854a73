"""A file with one line of JSON for each thing done, so that interrupted work can go on."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Journal:
    path: Path

    def count(self) -> int:
        return sum(1 for _ in self._whole_lines())

    def entries(self) -> Iterator[Any]:
        return map(json.loads, self._whole_lines())

    def extend(self, entries: Iterable[Any]) -> Iterator[int]:
        """Saves each entry as it comes, and yields how many the journal then holds."""
        self.path.touch(mode=0o600)
        done = self.count()
        with self.path.open("ab") as file:
            file.truncate(sum(map(len, self._whole_lines())))
            for entry in entries:
                file.write(json.dumps(entry).encode() + b"\n")
                file.flush()
                done += 1
                yield done

    def _whole_lines(self) -> Iterator[bytes]:
        """An interruption can leave the last line half written."""
        if self.path.exists():
            with self.path.open("rb") as file:
                yield from (line for line in file if line.endswith(b"\n"))
