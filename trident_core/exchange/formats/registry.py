"""Every format, by the name that `--format` and `--input-format` take."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from trident_core.domain.errors import InputError
from trident_core.exchange.formats import (
    brat,
    delimited,
    doccano,
    doccano_zip,
    json_files,
    label_studio,
    parquet,
    shared_task,
    workbook,
)
from trident_core.exchange.rows import Output, ReadOptions, Rows

Reader = Callable[[Path, ReadOptions], Rows]


@dataclass(frozen=True)
class Format:
    """`write` returns notes on what the format could not hold. No extension means a folder."""

    title: str
    extension: str
    read: Reader
    write: Callable[[Output], list[str]] | None = None


FORMATS = {
    "xlsx": Format("Excel workbook", ".xlsx", workbook.read, workbook.write),
    "csv": Format("CSV", ".csv", delimited.read, delimited.write_csv),
    "jsonl": Format(
        "JSON Lines (also for training)", ".jsonl", json_files.read_lines, json_files.write_lines
    ),
    "tsv": Format("TSV", ".tsv", delimited.read, delimited.write_tsv),
    "json": Format("JSON", ".json", json_files.read, json_files.write),
    "parquet": Format("Parquet", ".parquet", parquet.read, parquet.write),
    "label-studio": Format("Label Studio", ".json", json_files.read, label_studio.write),
    "doccano": Format("doccano", ".jsonl", json_files.read_lines, doccano.write),
    "brat": Format("brat (a folder)", "", brat.read, brat.write),
    "submission": Format(
        "Shared task submission", ".csv", delimited.read, shared_task.write_submission
    ),
    "task": Format("Shared task workbook", ".xlsx", workbook.read, shared_task.write_workbook),
    "xlsm": Format("Excel workbook with macros", ".xlsm", workbook.read),
    "xls": Format("Older Excel workbook", ".xls", workbook.read),
    "ods": Format("OpenDocument spreadsheet", ".ods", workbook.read),
    "ndjson": Format("JSON Lines", ".ndjson", json_files.read_lines),
    "js": Format("Twitter's archive", ".js", json_files.read),
    "prodigy": Format("Prodigy", ".jsonl", json_files.read_lines),
    "zst": Format("Compressed dump", ".zst", json_files.read_compressed),
    "reddit": Format("Reddit", ".jsonl", json_files.read_lines),
    "zip": Format("doccano's export", ".zip", doccano_zip.read),
    "txt": Format("Text", ".txt", brat.read),
    "ann": Format("brat's annotations", ".ann", brat.read),
}
WRITABLE = {name: form for name, form in FORMATS.items() if form.write}
EXTENSIONS = [name for name, form in FORMATS.items() if form.extension == f".{name}"]


def reader_for(path: Path, chosen: str | None) -> Reader:
    """A tool's records can come in several kinds of file, so there the extension still decides."""
    extension = "txt" if path.is_dir() else path.suffix.lower().removeprefix(".")
    name = chosen or extension
    if name not in FORMATS:
        raise InputError(f"its format is unknown. These can be read: {', '.join(FORMATS)}")
    if name not in EXTENSIONS and extension in EXTENSIONS:
        name = extension
    return FORMATS[name].read
