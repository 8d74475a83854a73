"""Writes records in any format, whole or not at all."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from trident_core.domain.errors import InputError, TridentError
from trident_core.domain.files import replacing
from trident_core.exchange import (
    brat,
    delimited,
    doccano,
    json_files,
    label_studio,
    marks,
    parquet,
    shared_task,
    workbook,
)
from trident_core.exchange.native import Records
from trident_core.exchange.shared_names import with_names_kept_apart


@dataclass(frozen=True)
class Format:
    """`write` returns notes on what the format could not hold. No extension means a folder."""

    title: str
    extension: str
    write: Callable[[Records, Path], list[str]]


def _write_label_studio(records: Records, path: Path) -> list[str]:
    json_files.write_objects(map(label_studio.to_task, records()), path, as_list=True)
    return [
        "Use the .config.xml file beside the export as the project's labelling config. Label "
        "Studio credits annotations to whoever imports them, and drops raters' names, unplaced "
        "phrases and probabilities, which the file keeps as metadata."
    ]


def _write_doccano(records: Records, path: Path) -> list[str]:
    json_files.write_objects(map(doccano.to_line, records()), path)
    return [doccano.SETUP_NOTE, *marks.losses_of_one_answer(records())]


FORMATS = {
    "xlsx": Format("Excel workbook", ".xlsx", workbook.write),
    "csv": Format("CSV", ".csv", delimited.write_csv),
    "jsonl": Format("JSON Lines (also for training)", ".jsonl", json_files.write_lines),
    "tsv": Format("TSV", ".tsv", delimited.write_tsv),
    "json": Format("JSON", ".json", json_files.write),
    "parquet": Format("Parquet", ".parquet", parquet.write),
    "label-studio": Format("Label Studio", ".json", _write_label_studio),
    "doccano": Format("doccano", ".jsonl", _write_doccano),
    "brat": Format("brat (a folder)", "", brat.write),
    "submission": Format("Shared task submission", ".csv", shared_task.write_submission),
    "task": Format("Shared task workbook", ".xlsx", shared_task.write_workbook),
}


def format_for(path: Path, name: str | None = None) -> str:
    name = (name or path.suffix.removeprefix(".")).lower()
    if name not in FORMATS:
        raise InputError(
            f"{path.name}: its format is unknown. Use the extension or --format of one of "
            f"{', '.join(FORMATS)}."
        )
    return name


def write_records(records: Records, path: Path, format_name: str | None = None) -> list[str]:
    """Returns notes for the user on what the format could not hold."""
    name = format_for(path, format_name)
    records = with_names_kept_apart(records)
    if not FORMATS[name].extension:
        return _write_folder(FORMATS[name], records, path)
    with replacing(path) as draft:
        notes = FORMATS[name].write(records, draft)
    if name == "label-studio":
        with replacing(path.with_suffix(".config.xml")) as draft:
            draft.write_text(label_studio.labelling_config(), encoding="utf-8")
    return notes


def _write_folder(form: Format, records: Records, path: Path) -> list[str]:
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path.name} exists already. Choose a new or empty folder.")
    draft = path.with_name(f".{path.name}.writing")
    try:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        notes = form.write(records, draft)
        if path.exists():
            path.rmdir()
        draft.rename(path)
    except OSError as error:
        raise TridentError(f"{path.name} could not be written: {error.strerror}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return notes
