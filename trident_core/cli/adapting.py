"""The command that learns from a site's labels."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from trident_core.cli.output import print_table, progress_bar, say
from trident_core.domain.site_codebook import joined, next_version
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions


def adapt(
    data: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="Posts that people labelled. Repeat it for more files."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the bundle.")],
    options: ReadOptions,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start from this bundle.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Learn only this: level, timing, factors, or one factor or scale. It can repeat.",
        ),
    ] = None,
) -> None:
    """Learn from a site's labels, without torch. What misses more severe posts is left out."""
    from trident_core.adapting.files import adapt_records, check_place, write_bundle
    from trident_core.adapting.outcome import METHOD
    from trident_core.inference.bundle import open_bundle

    bundle = open_bundle(model)
    check_place(out)
    codebook = next_version(options.codebook, joined(options.codebook, bundle.codebook))
    inputs = [Input.of_file(path, replace(options, codebook=codebook)) for path in data]
    records = (record for given in inputs for record in given.records())
    with progress_bar("Reading posts") as progress:
        outcome = adapt_records(bundle, records, codebook, only or (), progress)
    write_bundle(bundle.adapted(outcome.adaptation), out)
    for table in outcome.tables:
        print_table(table)
    print(f"{METHOD}\n\n{outcome.advice}")
    for note in (f"Wrote {out}.", *(line for given in inputs for line in given.account.lines())):
        say(note)
