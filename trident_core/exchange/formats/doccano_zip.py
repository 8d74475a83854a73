"""doccano's zipped export: one file for each member of the project."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats import doccano
from trident_core.exchange.formats.json_files import line_rows
from trident_core.exchange.rows import ReadOptions, Rows, opened_zip


def read(path: Path, options: ReadOptions) -> Rows:
    with opened_zip(path) as archive:
        files = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        yield from (Note(Heading.FILES, name) for name in files if not name.endswith(".jsonl"))
        for name in (name for name in files if name.endswith(".jsonl")):
            member = PurePosixPath(name).stem
            for row in line_rows(archive.open(name), options):
                if isinstance(row, Note):
                    yield row
                    continue
                if member != "all" and doccano.recognises(row.cells):
                    row.cells[doccano.MEMBER] = member
                yield replace(row, place=f"{name}, {row.place}")
