"""Commands for a team: split, merge and report."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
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
    from trident_core.study.rounds import marks_of

    project, passphrase = open_project(path)
    with project, progress_bar("Merging") as progress:
        merged = merge_packet(
            project, packet, _packet_passphrase(passphrase), user_name(), progress
        )
        print(f"{merged}{marks_of(project, merged.rater)}")


def _bound(typed: str | None, of_day: Callable[[date], datetime]) -> datetime | None:
    if typed is None:
        return None
    try:
        with suppress(ValueError):
            return of_day(date.fromisoformat(typed.strip()))
        return datetime.fromisoformat(typed.strip()).astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"“{typed[:40]}” is not a date. Write it like 2026-03-12 or 2026-03-12T21:00."
        ) from None


def report(
    path: ProjectPath,
    kind: Annotated[
        Literal["handover", "period", "actions"], typer.Argument(metavar="handover|period|actions")
    ],
    output: Output,
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="When the period or shift began.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="The period's last day, or its end.")
    ] = None,
    message: Annotated[str, typer.Option(help="A handover's message to the next shift.")] = "",
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Include the words of posts.")
    ] = False,
    pseudonymise: Annotated[
        bool, typer.Option("--pseudonymise", help="In the action log: pseudonyms, and no notes.")
    ] = False,
) -> None:
    """Write a report as HTML, or the action log as CSV. The file is not encrypted."""
    from trident_core.project import audit
    from trident_core.project.sources import model_names
    from trident_core.reports.action_log import export_action_log
    from trident_core.reports.handover import handover_sheet
    from trident_core.reports.period import end_of, period_report, start_of
    from trident_core.review.queue import QueueIndex

    endings = (".csv",) if kind == "actions" else (".html", ".htm")
    if output.suffix.lower() not in endings:
        raise InputError(f"{output.name}: this report's name must end in {endings[0]}.")
    for flag, given, kinds in (
        ("--from", start, ("handover", "period")),
        ("--to", end, ("period",)),
        ("--message", message, ("handover",)),
        ("--pseudonymise", pseudonymise, ("actions",)),
    ):
        if given and kind not in kinds:
            raise InputError(f"{flag} goes with {' or '.join(kinds)}, and not with {kind}.")
    since, until, by = _bound(start, start_of), _bound(end, end_of), user_name()
    with open_project(path)[0] as project:
        if kind == "actions":
            export_action_log(project, output, by, pseudonymise)
        else:
            index = QueueIndex(project, next(iter(model_names(project)), None), by)
            if kind == "period":
                period_report(index, by, with_text, since, until).save(output)
            else:
                handover_sheet(project, index, by, with_text, since, message).save(output)
            audit.log_report(project, by, f"{kind} report", with_text)
    say(f"Wrote {output}. It is not encrypted.")
