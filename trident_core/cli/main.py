"""The `trident` command."""

import io
import multiprocessing
import sys
from typing import Annotated

import typer

from trident_core import __version__
from trident_core.cli import adapting, files, measuring, models, study, team
from trident_core.cli.options import with_groups
from trident_core.cli.output import say
from trident_core.domain.errors import TridentError
from trident_core.faults import describe

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for _command in (
    files.score,
    measuring.evaluate,
    measuring.compare,
    measuring.agreement,
    files.import_,
    files.export,
    files.convert,
    study.sample,
    study.gold,
    team.split,
    team.merge,
    team.report,
    adapting.adapt,
    models.train,
    models.ablate,
    models.download,
    models.doctor,
):
    _parser = team.ManyNames if _command is team.split else None
    app.command(_command.__name__.rstrip("_"), cls=_parser)(with_groups(_command))


@app.callback(invoke_without_command=True)
def _top(
    version: Annotated[bool, typer.Option("--version", help="Print the release.")] = False,
) -> None:
    """Score, compare and convert posts offline. The model suggests; a person decides."""
    if version:
        print(__version__)
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    multiprocessing.freeze_support()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe the local code page, which cannot spell every name.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(arguments, prog_name="trident")
    except Exception as error:
        say(f"trident: {describe(error)}")
        sys.exit(1 if isinstance(error, TridentError | OSError) else 3)
