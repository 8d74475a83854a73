"""Writes records in any format, whole or not at all."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from trident_core.domain.codebook import BUILT_IN, Codebook
from trident_core.domain.errors import InputError
from trident_core.domain.files import PRIVATE_FOLDER, drafting, refuse_project, replacing
from trident_core.exchange.formats import label_studio
from trident_core.exchange.formats.registry import WRITABLE
from trident_core.exchange.rows import Output, Records
from trident_core.exchange.tables.shared_names import with_names_kept_apart


def format_for(path: Path, name: str | None = None) -> str:
    """Also checks that the path may be written, before any time is spent."""
    refuse_project(path)
    name = (name or path.suffix.removeprefix(".")).lower()
    if name not in WRITABLE:
        raise InputError(
            f"{path.name}: its format is unknown. Use the extension or --format of one of "
            f"{', '.join(WRITABLE)}."
        )
    return name


def write_records(
    records: Records, path: Path, format_name: str | None = None, codebook: Codebook = BUILT_IN
) -> list[str]:
    """Returns notes for the user on what the format could not hold."""
    name = format_for(path, format_name)
    form, output = WRITABLE[name], Output(with_names_kept_apart(records), path, codebook)
    assert form.write is not None
    if not form.extension:
        return _write_folder(form.write, output)
    with replacing(path) as draft:
        notes = form.write(replace(output, path=draft))
    if name == "label-studio":
        with replacing(path.with_suffix(".config.xml")) as draft:
            draft.write_text(label_studio.labelling_config(codebook), encoding="utf-8")
    return notes


def _write_folder(write: Callable[[Output], list[str]], output: Output) -> list[str]:
    path = output.path
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path.name} exists already. Choose a new or empty folder.")
    with drafting(path) as draft:
        draft.mkdir(mode=PRIVATE_FOLDER)
        notes = write(replace(output, path=draft))
        if path.exists():
            path.rmdir()
        draft.rename(path)
    return notes
