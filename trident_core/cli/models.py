"""Commands about models and the install: train, ablate, download and doctor."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from trident_core.batch.runners import Runner
from trident_core.cli.options import AsJson
from trident_core.cli.output import print_json, print_table, say
from trident_core.domain.errors import InputError, TridentError
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions

Work = Annotated[
    Path | None, typer.Option(help="The cache of jobs and scores. By default DIR.work.")
]


@contextmanager
def _training_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TridentError(
            f'This needs the training extra ({error.name} is missing): pip install ".[train]"'
        ) from None


def train(
    recipe: Path,
    data: Annotated[
        list[Path],
        typer.Option(
            help="Labelled posts, in any format that can be imported. Repeat it for more files."
        ),
    ],
    options: ReadOptions,
    runner: Runner,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write the bundle.")
    ] = None,
    work: Work = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Check and estimate, but do not train.")
    ] = False,
) -> None:
    """Check the data, then train, calibrate and measure a bundle. A rerun does what is missing."""
    if out is None and not plan:
        raise InputError("Say where to write the bundle, with --out DIR.")
    with _training_extra():
        from trident_core.training.recipe import load_recipe

        loaded = load_recipe(recipe)
        sources = [Input.of_file(path, options) for path in data]
        from trident_core.training import pipeline
        from trident_core.training.ablation import work_folder_of
        from trident_core.training.plan import make_plan

    work = work or work_folder_of(out or Path(loaded.name))
    if plan or out is None:
        for obstacle in make_plan(loaded, sources, work, runner, print).obstacles:
            print(f"Training could not start on this machine. {obstacle}")
        return
    summary = pipeline.train(loaded, sources, out, work, runner, say).manifest.measured.summary
    scores = (f"{n} {summary[n]:.3f}" for n in summary["intervals"] if summary[n] is not None)
    print(f"Wrote {out}. On {summary['posts']:,} posts by unseen authors: {', '.join(scores)}.")


def ablate(
    bundle: Annotated[Path, typer.Argument(metavar="DIR", help="A bundle that was trained here.")],
    work: Work = None,
    split: Annotated[
        Literal["test", "development"], typer.Option(help="Choose on development; report on test.")
    ] = "test",
    as_json: AsJson = False,
) -> None:
    """Switch each stage off in turn, from stored scores."""
    with _training_extra():
        from trident_core.training import ablation

    tables = ablation.ablate(work or ablation.work_folder_of(bundle), split)
    if as_json:
        print_json(list(map(asdict, tables)))
        return
    for table in tables:
        print_table(table)


def download(model: Annotated[str, typer.Argument(help="A name on huggingface.co.")]) -> None:
    """Download a public model, for the router or for training. No post is sent."""
    from trident_core.routing import download_model

    print(download_model(model))


def doctor(
    model: Annotated[Path | None, typer.Option(help="Check this bundle instead.")] = None,
) -> None:
    """Check the install, the model's hashes and the processor. The report holds no post text."""
    from trident_core.cli.checkup import run_checks

    results = list(run_checks(model))
    for name, passed, detail in results:
        print(f"{'ok  ' if passed else 'FAIL'} {name}: {detail}")
    if not all(passed for _, passed, _ in results):
        raise typer.Exit(1)
