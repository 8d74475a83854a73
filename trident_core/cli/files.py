"""Commands that move posts: score, convert, import and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trident_core.batch.runners import Runner
from trident_core.cli.options import Format, Output, ProjectPath, open_project, user_name
from trident_core.cli.output import progress_bar, say
from trident_core.domain.errors import InputError
from trident_core.domain.text import counted
from trident_core.exchange.choices import save_choices
from trident_core.exchange.inputs import Input
from trident_core.exchange.redaction import Redaction
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.writing import write_records

if TYPE_CHECKING:
    from trident_core.project.importing import ImportReport

InputPath = Annotated[Path, typer.Argument(metavar="INPUT", help="A file or folder of posts.")]
SaveChoices = Annotated[
    Path | None,
    typer.Option(
        "--save-choices",
        metavar="FILE",
        help="If the command works, save these flags for --choices.",
        rich_help_panel="Reading the input",
    ),
]


def _keep(options: ReadOptions, path: Path | None, *in_use: Path) -> None:
    if path and path.resolve() in map(Path.resolve, in_use):
        raise InputError(f"The choices were not saved, since {path.name} holds posts.")
    if path:
        save_choices(options, path)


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
    choices_file: SaveChoices = None,
    gpu: Annotated[
        bool,
        typer.Option("--gpu", help="Use a GPU, after checking that it answers as the processor."),
    ] = False,
) -> None:
    """Score posts, in input order. Run it again after an interruption and it goes on."""
    from trident_core.batch.scoring import ScoringTask, score_file

    task = ScoringTask(source.absolute(), options, model and model.absolute(), router, gpu)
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
    _keep(options, choices_file, source, output)


def convert(
    source: InputPath,
    output: Output,
    options: ReadOptions,
    format_name: Format = None,
    choices_file: SaveChoices = None,
) -> None:
    """Rewrite posts and labels in another format."""
    if output.resolve() == source.resolve():
        raise InputError(f"{output.name} is the input. Choose another name for the output.")
    given = Input.of_file(source, options)
    notes = write_records(given.records, output, format_name, options.codebook)
    for note in (f"Wrote {output}.", *given.account.lines(), *notes):
        say(note)
    _keep(options, choices_file, source, output)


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
    new_versions: Annotated[
        bool, typer.Option("--new-versions", help="Add an edited post beside its earlier text.")
    ] = False,
    choices_file: SaveChoices = None,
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
                new_versions=new_versions,
                progress=progress,
            )
    except BaseException as error:
        if new:
            path.unlink()
        if not isinstance(error, RowsRefusedError):
            raise
        report = error.report
        _say_report(file, report)
        remedy = (
            "Mend them, or take the others with --skip-bad-rows."
            if report.few_refused
            else "That is much of the file, so check their causes and the columns that were taken."
        )
        raise InputError(
            f"Nothing was imported. Rows that cannot be taken: {report.refused:,}. {remedy}"
        ) from None
    _say_report(file, report)
    print(report)
    _keep(options, choices_file, file)


def _say_report(file: Path, report: "ImportReport") -> None:
    for line in (*(f"{file.name}, {each}." for each in report.problems), *report.account.lines()):
        say(line)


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
        bool, typer.Option("--pseudonymise", help="Replace authors' names, and ids that tell them.")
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
