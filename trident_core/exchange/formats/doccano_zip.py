"""doccano's zipped export: one file for each member of the project."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from trident_core.domain.errors import InputError
from trident_core.exchange.formats.json_files import line_rows
from trident_core.exchange.rows import ReadOptions, Row, check_whole_size

_LABEL_CELLS = ("classes", "evidence", "factor_evidence", "layers")


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    posts: dict[str, Row] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if n.endswith(".jsonl") and "__MACOSX" not in n]
            check_whole_size(sum(archive.getinfo(name).file_size for name in names))
            for name in names:
                member = PurePosixPath(name).stem
                for row in line_rows(archive.open(name), options):
                    row = replace(row, place=f"{name}, {row.place}")
                    if row.fault or member == "all":
                        yield row
                        continue
                    labels = {key: row.cells.pop(key) for key in _LABEL_CELLS if key in row.cells}
                    post = posts.setdefault(repr((row.cells.get("id"), row.cells.get("text"))), row)
                    if labels:
                        post.cells.setdefault("annotations", []).append(
                            labels | {"reviewer": member}
                        )
    except (zipfile.BadZipFile, RuntimeError):
        raise InputError("it is damaged, protected by a password, or not a zip file") from None
    yield from posts.values()
