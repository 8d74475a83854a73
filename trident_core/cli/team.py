"""Commands for a team: split, merge and report."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from trident_core.cli.options import Output, ProjectPath, open_project, user_name
from trident_core.cli.output import progress_bar, say
from trident_core.domain.errors import InputError


class ManyNames(TyperCommand):
    """Lets `--to` take several names in a row, which Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            follows_a_name = spread[-2:-1] == ["--to"] and not word.startswith("-")
            spread += ["--to", word] if follows_a_name else [word]
        return super().parse_args(ctx, spread)


def _packet_passphrase(project_passphrase: str | None) -> str:
    given = os.environ.get("TRIDENT_PACKET_PASSPHRASE") or project_passphrase
    return given or os.environ.get("TRIDENT_PASSPHRASE", "")


def split(
    path: ProjectPath,
    to: Annotated[list[str], typer.Option(metavar="NAME…", help="The colleagues.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the packets.")],
    overlap: Annotated[
        float, typer.Option(min=0, max=1, help="The share of the posts that goes to everyone.")
    ] = 0.1,
    blind: Annotated[bool, typer.Option("--blind", help="Open the packets in blind mode.")] = False,
) -> None:
    """Deal the posts into one encrypted packet for each colleague."""
    from trident_core.project.packets import split_into_packets

    project, passphrase = open_project(path)
    with project, progress_bar("Making packets") as progress:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        secret = _packet_passphrase(passphrase)
        made = split_into_packets(
            project, project.all_keys(), to, overlap, out, secret, user_name(), progress, blind
        )
    print(*made, sep="\n")


def merge(path: ProjectPath, packet: Annotated[Path, typer.Argument(metavar="PACKET")]) -> None:
    """Take a packet's work back into the project."""
    from trident_core.project.packets import merge_packet

    project, passphrase = open_project(path)
    with project, progress_bar("Merging") as progress:
        merged = merge_packet(
            project, packet, _packet_passphrase(passphrase), user_name(), progress
        )
    print(merged)


def report(
    path: ProjectPath,
    kind: Annotated[Literal["handover"], typer.Argument(metavar="handover")],
    output: Output,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Include the words of posts.")
    ] = False,
) -> None:
    """Write a report that the window makes, as HTML. The file is not encrypted."""
    from trident_core.project import audit
    from trident_core.project.sources import model_names
    from trident_core.reports.clinical import handover_sheet
    from trident_core.review.queue import QueueIndex

    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output.name}: a report is HTML, so its name must end in .html.")
    with open_project(path)[0] as project:
        by = user_name()
        index = QueueIndex(project, next(iter(model_names(project)), None), by)
        handover_sheet(project, index, by, with_text).save(output)
        audit.log_report(project, by, f"{kind} sheet", with_text)
    say(f"Wrote {output}. It is not encrypted.")
