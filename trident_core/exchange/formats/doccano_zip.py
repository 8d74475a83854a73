"""doccano's zipped export: one file for each member of the project."""

import zipfile
from dataclasses import replace
from pathlib import Path

from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats import delimited, doccano, json_files
from trident_core.exchange.rows import ReadOptions, Rows, opened_zip

_READERS = {".jsonl": json_files.read_lines, ".json": json_files.read, ".csv": delimited.read}


def read(path: Path, options: ReadOptions) -> Rows:
    with opened_zip(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        files = [zipfile.Path(archive, name) for name in names]
        yield from (Note(Heading.FILES, f.at) for f in files if f.suffix not in _READERS)
        for file in (file for file in files if file.suffix in _READERS):
            for row in _READERS[file.suffix](file, options):
                if isinstance(row, Note):
                    yield row
                    continue
                if "Comments" in row.cells or doccano.recognises(row.cells):
                    row.cells[doccano.MEMBER] = "" if file.stem == "all" else file.stem
                yield replace(row, place=f"{file.at}, {row.place}")
