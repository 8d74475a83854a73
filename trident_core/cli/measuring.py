"""Commands that compare files of labels: evaluate, compare and agreement."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from trident_core.cli.options import AsJson
from trident_core.cli.output import print_json, print_table, say
from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.domain.text import counted
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.metrics import tables
from trident_core.metrics.agreement import measure_agreement
from trident_core.metrics.paired import compare_paired
from trident_core.metrics.slices import slices
from trident_core.metrics.summary import SCORE_TITLES, summarise
from trident_core.metrics.tally import Answer, Tally, assessed_ids
from trident_core.study.sampling import column_values, value_in


def _answers(path: Path, options: ReadOptions) -> dict[str, Answer]:
    return _answers_in(path, Input.of_file(path, options).by_id(), options)


def _answers_in(path: Path, records: dict[str, Record], options: ReadOptions) -> dict[str, Answer]:
    answers = {post: Answer.of(record, options.codebook) for post, record in records.items()}
    if not assessed_ids(answers):
        raise InputError(f"{path.name}: no post in it has labels.")
    return answers


def evaluate(
    gold: Path,
    pred: Path,
    options: ReadOptions,
    as_json: AsJson = False,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also score each value of a column of GOLD."),
    ] = None,
) -> None:
    """Score PRED against GOLD, joined by id."""
    records = Input.of_file(gold, options).by_id()
    sides = _answers_in(gold, records, options), _answers(pred, options)
    summary = summarise(Tally(*sides), options.codebook)
    if not summary.tally.ids:
        raise InputError(f"{gold.name} and {pred.name} have no labelled id in common.")
    sliced = {}
    if by is not None:
        values = column_values(
            by, {post: value_in(by, r.post, r.answer) for post, r in records.items()}
        )
        tallies = slices(*sides, {post: [value] for post, value in values.items()})
        sliced = {
            name: summarise(tally, options.codebook, as_json) for name, tally in tallies.items()
        }
    coverage = tables.coverage(summary, gold.name, pred.name)
    if as_json:
        if summary.tally.only_reference or summary.tally.only_other:
            say(coverage)
        more = {"slices": {name: each.to_json() for name, each in sliced.items()}} if by else {}
        print_json(summary.to_json() | more)
        return
    print(f"{coverage}\n")
    builders = [tables.scores_table, tables.confusion_table, tables.classes_table]
    builders += [tables.timing_table] * bool(summary.timing.f1.posts) + [tables.own_labels_table]
    for table in (*(build(summary) for build in builders), tables.slices_table(by or "", sliced)):
        if table.rows:
            print_table(table)
    print(tables.absent_note(summary))


def compare(
    gold: Path,
    a: Path,
    b: Path,
    options: ReadOptions,
    as_json: AsJson = False,
    metric: Annotated[
        Literal["composite", "risk_f1", "evidence_f1", "factor_f1"] | None,
        typer.Option(help="By default the composite, or risk_f1 if there are only levels."),
    ] = None,
    reseeded: Annotated[
        list[Path] | None,
        typer.Option(help="A's recipe with another seed: gives null band and seed range."),
    ] = None,
    best_of: Annotated[
        int, typer.Option(min=1, help="The number of candidates that B was picked from.")
    ] = 1,
    resamples: Annotated[int, typer.Option(min=50, max=10_000)] = 200,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Tell whether B's gain over A is real, by paired resampling of authors."""
    truth, first, second, *seeds = (_answers(p, options) for p in (gold, a, b, *(reseeded or ())))
    result = compare_paired(
        truth,
        first,
        second,
        seeds_of_a=seeds,
        best_of=best_of,
        metric=metric,
        resamples=resamples,
        seed=seed,
    )
    if as_json:
        print_json(asdict(result))
        return
    unknown = "undefined: it needs --reseeded"
    rows = [
        ["A", f"{result.score_a:.4f}"],
        ["B", f"{result.score_b:.4f}"],
        ["Mean difference, B over A", f"{result.mean_difference:+.4f} ± {result.spread:.4f}"],
        ["95% interval of the difference", result.shown_interval],
        [f"After allowing for the best of {best_of}", f"{result.corrected_difference:+.4f}"],
        ["Win rate", f"{result.win_rate:.0%} of {result.resamples} resamples"],
        ["Ties, which are not wins", f"{result.tie_rate:.0%}"],
        ["Null band", unknown if result.null_band is None else f"{result.null_band:.4f}"],
        ["Seed range", unknown if result.seed_range is None else f"{result.seed_range:.4f}"],
        [f"Holds (needs {result.required_win_rate:.0%} wins)", "yes" if result.holds else "no"],
        ["False alarms: equal systems would hold in", f"{result.false_alarm_rate:.0%} of trials"],
    ]
    title = f"{counted(result.posts, 'post')} by {counted(result.authors, 'author')}"
    title += f" ({result.left_out:,} left out)"
    print_table(tables.Table(title, [SCORE_TITLES[result.metric], "Value"], rows))


def agreement(
    files: Annotated[
        list[Path], typer.Argument(metavar="A B [C…]", help="One file for each rater.")
    ],
    options: ReadOptions,
    as_json: AsJson = False,
) -> None:
    """Measure how far raters agree."""
    if len(files) < 2:
        raise InputError("Agreement needs two or more files.")
    names = [path.name for path in files]
    names = [name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, 1)]
    result = measure_agreement(
        {n: _answers(path, options) for n, path in zip(names, files, strict=True)}, options.codebook
    )
    if not result.shares_posts:
        raise InputError(
            f"{' and '.join(names)} have no labelled post in common, so there is no figure."
        )
    if as_json:
        print_json(result.to_json())
    else:
        print_table(tables.agreement_table(result))
        if len(files) > 2:
            print_table(tables.rater_matrix(result))
