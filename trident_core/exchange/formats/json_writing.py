"""Writes JSON objects one to a line, alone or as a list."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from trident_core.exchange.native import to_json


def write_objects(objects: Iterable[dict[str, Any]], path: Path, as_list: bool = False) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("[" if as_list else "")
        for index, each in enumerate(objects):
            # Escaped so that readers which cut at every Unicode line break still work.
            line = to_json(each)
            for mark in "\u2028\u2029\u0085":
                line = line.replace(mark, f"\\u{ord(mark):04x}")
            file.write(f"{',' if index else ''}\n{line}" if as_list else f"{line}\n")
        file.write("\n]\n" if as_list else "")
