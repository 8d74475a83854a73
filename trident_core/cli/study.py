"""Commands for a study: sample and gold."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from trident_core.cli.options import Format, Output, ProjectPath, open_project, user_name
from trident_core.cli.output import print_table, say
from trident_core.domain.text import counted
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.writing import format_for, write_records
from trident_core.study.sampling import column_values, draw, value_in


def sample(
    source: Annotated[Path, typer.Argument(metavar="INPUT")],
    output: Output,
    options: ReadOptions,
    size: Annotated[int, typer.Option("-n", min=1, help="How many posts.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same posts.")] = 0,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Draw in proportion within each value.")
    ] = None,
    format_name: Format = None,
) -> None:
    """Draw posts at random, and write them in the input's order."""
    format_name, given = format_for(output, format_name), Input.of_file(source, options)
    values = {r.post.id: value_in(by or "", r.post, r.answer) for r in given.records()}
    strata = column_values(by, values) if by else dict.fromkeys(values, "")
    ids = set(draw(strata, size, seed))
    drawn = {r.post.id: r for r in given.records() if r.post.id in ids}
    notes = write_records(drawn.values, output, format_name, options.codebook)
    say(" ".join([f"Drew {size:,} of {counted(len(values), 'post')}.", *notes]))


def gold(
    path: ProjectPath,
    rule: Annotated[
        Literal["unanimous", "majority", "single"],
        typer.Option("--from", help="single also takes a layer that only one rater assessed."),
    ],
    round_name: Annotated[
        str | None, typer.Option("--round", metavar="NAME", help="Only this round's labels.")
    ] = None,
) -> None:
    """Make a gold version from the raters' labels, layer by layer. Rulings stay."""
    from trident_core.study.consensus import Consensus, Rule
    from trident_core.study.groups import Kind, find_group
    from trident_core.study.votes import Scope

    with open_project(path)[0] as project:
        group = find_group(project, Kind.ROUND, round_name) if round_name else None
        consensus = Consensus(project, Scope(group))
        print_table(consensus.table())
        changed = consensus.make_gold(Rule(rule), user_name())
    print(f"Gold changed on {counted(changed, 'post')}.")
