"""Flags that several commands share."""

import functools
import getpass
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from trident_core.batch.runners import Runner
from trident_core.domain.codebook import BUILT_IN
from trident_core.domain.errors import InputError, PassphraseError
from trident_core.domain.site_codebook import load_codebook
from trident_core.exchange.choices import load_choices
from trident_core.exchange.rows import ReadOptions

if TYPE_CHECKING:
    from trident_core.project.store import Project

ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        help="submission, task, label-studio, doccano or brat. Otherwise the extension decides.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for scripts.")]


def _flag(name: str, text: str, panel: str = "Reading the input", **more: Any) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel, show_default=False, **more)


def _pairs(values: list[str] | None, flag: str) -> dict[str, str]:
    if any("=" not in value for value in values or ()):
        raise InputError(f"{flag} takes NAME=VALUE.")
    return {
        name.strip(): value.strip() for name, _, value in (v.partition("=") for v in values or ())
    }


def reading(
    input_format: Annotated[
        str | None, _flag("--input-format", "If the extension does not tell.")
    ] = None,
    encoding: Annotated[
        str | None, _flag("--encoding", "If it is not UTF-8, such as cp1252.")
    ] = None,
    column: Annotated[
        list[str] | None,
        _flag(
            "--column",
            "Roles: text, title, id, author, time, position, level, timing, evidence, factors, "
            "or a scale. "
            "ROLE= means none. NAME can be a dotted path, as in author=user.name.",
            metavar="ROLE=NAME",
        ),
    ] = None,
    label_map: Annotated[
        list[str] | None,
        _flag("--map", "Map a label onto the codebook. LABEL= drops it.", metavar="LABEL=NAME"),
    ] = None,
    sheet: Annotated[list[str] | None, _flag("--sheet", "Read this sheet, not all.")] = None,
    sheet_authors: Annotated[
        bool | None, _flag("--sheet-authors/--no-sheet-authors", "Take each sheet as an author.")
    ] = None,
    no_header: Annotated[
        bool, _flag("--no-header", "Columns are then “column 1” and so on.")
    ] = False,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, _flag("--date-order", "For 01/02/2026.")
    ] = None,
    offsets: Annotated[
        Literal["code-points", "utf-16"] | None, _flag("--offsets", "What doccano's offsets count.")
    ] = None,
    records: Annotated[
        list[str] | None,
        _flag(
            "--records", "The list of posts in nested JSON, such as data.messages.", metavar="PATH"
        ),
    ] = None,
    quotes: Annotated[
        bool | None, _flag("--quotes/--no-quotes", "Whether quotation marks enclose cells.")
    ] = None,
    choices: Annotated[
        Path | None, _flag("--choices", "Start from choices that were saved.", metavar="FILE")
    ] = None,
    codebook: Annotated[
        Path | None, _flag("--codebook", "Your own factors, scales and wording.", metavar="FILE")
    ] = None,
) -> ReadOptions:
    columns = {role.lower(): name for role, name in _pairs(column, "--column").items()}
    mapped, sheets = _pairs(label_map, "--map"), tuple(sheet or ())
    flagged = ReadOptions(
        input_format,
        encoding,
        columns,
        mapped,
        sheets,
        sheet_authors,
        not no_header,
        date_order,
        offsets,
        codebook=load_codebook(codebook) if codebook else BUILT_IN,
        records=tuple(records or ()),
        quotes=quotes,
    )
    return load_choices(choices, flagged) if choices else flagged


def running(
    workers: Annotated[
        int | None, _flag("--workers", "How many jobs at once.", "Running", min=1)
    ] = None,
    slurm: Annotated[bool, _flag("--slurm", "Send the jobs to Slurm.", "Running")] = False,
    slurm_option: Annotated[
        list[str] | None,
        _flag(
            "--slurm-option",
            "Such as partition=gpu or gres=gpu:1.",
            "Running",
            metavar="NAME=VALUE",
        ),
    ] = None,
) -> Runner:
    settings = _pairs(slurm_option, "--slurm-option")
    typed: dict[str, str | int] = {k: int(v) if v.isdecimal() else v for k, v in settings.items()}
    return Runner(workers, typed if slurm or typed else None)


_GROUPS: dict[type, Callable[..., Any]] = {ReadOptions: reading, Runner: running}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spreads a ReadOptions or Runner parameter into its flags, since Typer has no groups."""
    own = inspect.signature(command).parameters
    groups = {name: _GROUPS[p.annotation] for name, p in own.items() if p.annotation in (*_GROUPS,)}
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def spread(**given: Any) -> None:
        built = {
            n: group(**{flag: given.pop(flag) for flag in flags[n]}) for n, group in groups.items()
        }
        command(**given, **built)

    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [flag for group in flags.values() for flag in group.values()]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {p.name: p.annotation for p in parameters}
    return spread


def passphrase_for(path: Path, new: bool = False) -> str:
    if passphrase := os.environ.get("TRIDENT_PASSPHRASE"):
        return passphrase
    if not sys.stdin.isatty():
        raise PassphraseError(f"{path.name} needs a passphrase. Set TRIDENT_PASSPHRASE.")
    return str(
        typer.prompt(
            f"Passphrase for {path.name}", hide_input=True, confirmation_prompt=new, err=True
        )
    )


def open_project(path: Path, create: bool = False) -> "tuple[Project, str | None]":
    """The project, and the passphrase that opened it."""
    from trident_core.project.storage.database import is_encrypted
    from trident_core.project.store import Project

    passphrase = passphrase_for(path, create) if create or is_encrypted(path) else None
    return Project(path, passphrase, create), passphrase


def user_name() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (OSError, KeyError):
        return "command line"
