"""Commands that move posts: score, convert, import and export."""

from pathlib import Path
from typing import Annotated

import typer

from trident_core.batch.runners import Runner
from trident_core.cli.options import Format, Output, ProjectPath, open_project, user_name
from trident_core.cli.output import progress_bar, say
from trident_core.domain.errors import InputError
from trident_core.domain.text import counted
from trident_core.exchange.inputs import Input
from trident_core.exchange.redaction import Redaction
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.writing import write_records

InputPath = Annotated[Path, typer.Argument(metavar="INPUT", help="A file or folder of posts.")]


def score(
    source: InputPath,
    output: Output,
    options: ReadOptions,
    runner: Runner,
    model: Annotated[
        Path | None, typer.Option(help="A bundle other than the one that ships.")
    ] = None,
    router: Annotated[
        str | None, typer.Option(help="A local language model that looks for attempts.")
    ] = None,
    format_name: Format = None,
    shards: Annotated[
        int, typer.Option(min=1, max=200, help="Cut the work into this many jobs.")
    ] = 1,
) -> None:
    """Score posts, in input order. Run it again after an interruption and it goes on."""
    from trident_core.batch.scoring import ScoringTask, score_file

    task = ScoringTask(source.absolute(), options, model and model.absolute(), router)
    with progress_bar("Scoring") as progress:
        outcome = score_file(
            task, output, format_name, shards=shards, runner=runner, progress=progress
        )
    say(f"Wrote {counted(outcome.posts, 'post')} to {output}.")
    if outcome.not_scored:
        say(
            f"Not scored, and so for a person to read: {outcome.not_scored:,}. Each has "
            "an error that says why."
        )
    for note in outcome.notes:
        say(note)


def convert(
    source: InputPath, output: Output, options: ReadOptions, format_name: Format = None
) -> None:
    """Rewrite posts and labels in another format."""
    if output.resolve() == source.resolve():
        raise InputError(f"{output.name} is the input. Choose another name for the output.")
    notes = write_records(Input.of_file(source, options).records, output, format_name)
    for note in (f"Wrote {output}.", *notes):
        say(note)


def import_(
    path: ProjectPath,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file or folder of posts.")],
    options: ReadOptions,
    rater: Annotated[
        str | None, typer.Option("--as", help="Keep the labels as this rater's, not as gold.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Take the rows that can be taken.")
    ] = False,
) -> None:
    """Add posts and labels to a project, making it if it is new."""
    from trident_core.project.importing import RowsRefusedError, import_posts

    new, source = not path.exists(), Input.of_file(file, options)
    project = open_project(path, create=new)[0]
    try:
        with project, progress_bar("Importing") as progress:
            report = import_posts(
                project,
                source,
                user_name(),
                rater=rater,
                skip_bad_rows=skip_bad_rows,
                progress=progress,
            )
    except BaseException as error:
        if new:
            path.unlink()
        if not isinstance(error, RowsRefusedError):
            raise
        for problem in error.report.problems:
            say(f"{file.name}, {problem}.")
        raise InputError(
            f"Nothing was imported. Rows that cannot be taken: {error.report.refused:,}. "
            "Mend them, or take the others with --skip-bad-rows."
        ) from None
    for problem in report.problems:
        say(f"{file.name}, {problem}.")
    print(report)


def export(
    path: ProjectPath,
    output: Output,
    labels: Annotated[
        str | None, typer.Option(help="One source: gold, gold@VERSION, model, model:ID or a rater.")
    ] = None,
    format_name: Format = None,
    reviewed_only: Annotated[
        bool, typer.Option("--reviewed-only", help="Only posts with a decision.")
    ] = False,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave out posts, phrases and notes.")
    ] = False,
    pseudonymise: Annotated[
        bool, typer.Option("--pseudonymise", help="Replace authors' names.")
    ] = False,
    mask: Annotated[
        bool, typer.Option("--mask", help="Mask e-mail, phone numbers, links, handles.")
    ] = False,
) -> None:
    """Write the reviewed queue, or one source's labels. The file is not encrypted."""
    from trident_core.project import exporting
    from trident_core.project.sources import find_source

    with open_project(path)[0] as project, progress_bar("Exporting") as progress:
        source = find_source(project, labels) if labels else None
        redaction = Redaction(no_text, pseudonymise, mask)
        request = exporting.ExportRequest(
            output, format_name, source, None, reviewed_only, redaction
        )
        count, notes = exporting.export(project, request, user_name(), progress)
    for note in (f"Wrote {counted(count, 'post')} to {output}. It is not encrypted.", *notes):
        say(note)
