"""Figures as rows of text, so that the terminal, the window and reports say the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trident_core.domain.codebook import Level, Timing
from trident_core.domain.text import counted
from trident_core.metrics.agreement import Agreement
from trident_core.metrics.figures import Figure
from trident_core.metrics.summary import SCORE_TITLES, Summary


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _rows(*figures: tuple[str, Figure]) -> list[list[str]]:
    return [[name, str(f), f"{f.posts:,}"] for name, f in figures if f.value is not None]


def _cell(figure: Figure | None) -> str:
    return "" if figure is None or figure.value is None else str(figure)


def coverage(summary: Summary, reference: str, other: str) -> str:
    tally = summary.tally
    return (
        f"{counted(len(tally.ids), 'post')} in common. Left out: {tally.only_reference:,} "
        f"labelled only by {reference}, and {tally.only_other:,} only by {other}."
    )


def scores_table(summary: Summary) -> Table:
    scores, timing = summary.scores, summary.timing
    rows = _rows(
        ("Risk", scores["risk_f1"]),
        ("Evidence", scores["evidence_f1"]),
        ("Evidence, where either side marked any", summary.evidence_f1_marked),
        ("Factors", scores["factor_f1"]),
        (
            f"Factors, over the {summary.factors_used} used",
            summary.factor_f1_used,
        ),
        ("Composite", scores["composite"]),
        ("Under-calls (share of severe posts given as Indicator)", summary.under_calls),
        ("Calibration error", summary.calibration_error),
        ("Timing, weighted F1 (outside the composite)", timing.f1),
        ("Share of now posts given a later timing", timing.missed),
        ("Calibration error of the timing", timing.calibration_error),
    )
    return Table("Scores, with 95% intervals over authors", ["Score", "Value", "Posts"], rows)


def confusion_table(summary: Summary) -> Table:
    rows = [[level.label, *map(str, summary.confusion[level])] for level in Level]
    return Table(
        "Confusion: the reference is in rows", ["", *(level.label for level in Level)], rows
    )


def reliability_table(summary: Summary) -> Table:
    rows = [
        [
            f"{each.low:.0%} to {each.high:.0%}",
            f"{len(each.ids):,}",
            f"{each.accuracy:.0%}",
            "█" * round(20 * each.accuracy),
        ]
        for each in summary.bins
    ]
    header = ["The model was this sure", "Posts", "Right", ""]
    return Table(
        "Reliability of the likeliest level, which can be below the one suggested", header, rows
    )


def timing_table(summary: Summary) -> Table:
    order = list(reversed(Timing))
    rows = [[a.label, *(str(summary.timing.confusion[a, b]) for b in order)] for a in order]
    return Table("Timing: the reference is in rows", ["", *(each.label for each in order)], rows)


def classes_table(summary: Summary) -> Table:
    rows = [
        [row.name, *map(_cell, (row.precision, row.recall, row.f1)), str(row.support)]
        for row in summary.classes
        if row.f1.value is not None and row.name not in summary.hidden_factors
    ]
    return Table("Each level and factor", ["Label", "Precision", "Recall", "F1", "Support"], rows)


def own_labels_table(summary: Summary) -> Table:
    rows = [
        [each.name, *map(_cell, (each.precision, each.recall, each.f1)), f"{each.f1.posts:,}"]
        for each in summary.own
        if each.f1.value is not None
    ]
    header = ["Label", "Precision", "Recall", "F1", "Posts"]
    return Table("Your own factors and scales, outside the composite", header, rows)


def absent_note(summary: Summary) -> str:
    notes = [
        f"{SCORE_TITLES[name]} is {figure}."
        for name, figure in summary.scores.items()
        if figure.value is None
    ]
    if summary.absent_factors and summary.scores["factor_f1"].value is not None:
        absent = ", ".join(summary.absent_factors)
        notes.append(f"Given by neither side, and so scored 0 in Factors: {absent}.")
    if hidden := ", ".join(sorted(summary.hidden_factors)):
        notes.append(f"Hidden in the codebook, and counted only in Factors over all 24: {hidden}.")
    unscored = (each for each in summary.own if each.f1.value is None)
    return " ".join(notes + [f"Not scored, as {e.f1.why_undefined}: {e.name}." for e in unscored])


def worst_first(slices: Mapping[str, Summary]) -> list[str]:
    def merit(name: str) -> tuple[float, int]:
        summary = slices[name]
        figures = summary.scores["risk_f1"], summary.factor_f1_used
        value = next((each.value for each in figures if each.value is not None), 1)
        return value, -len(summary.tally.ids)

    return sorted(slices, key=merit)


def slices_table(by: str, slices: Mapping[str, Summary]) -> Table:
    rows = []
    for name in worst_first(slices):
        each = slices[name]
        missed = f"{len(each.under_call_ids()):,} of {each.under_calls.posts:,}"
        figures = each.scores["risk_f1"], each.evidence_f1_marked, each.factor_f1_used
        rows.append(
            [
                name,
                f"{len(each.tally.ids):,}",
                *map(_cell, figures),
                missed * bool(each.under_calls.posts),
            ]
        )
    header = [by, "Posts", "Risk", "Evidence, where marked", "Factors used", "Severe missed"]
    return Table(f"Scores by {by}, the worst first", header, rows)


def agreement_table(agreement: Agreement) -> Table:
    rows = [
        [name, raters, str(figure), f"{figure.posts:,}"]
        for name, raters, figure in agreement.rows()
        if figure.value is not None
    ]
    return Table(
        "Agreement, with 95% intervals over authors", ["Measure", "Raters", "Value", "Posts"], rows
    )


def rater_matrix(agreement: Agreement) -> Table:
    cells = {}
    for pair in agreement.pairs:
        cells[pair.first, pair.second] = _cell(pair.level_kappa)
        if (agreed := pair.level_percent).value is not None:
            cells[pair.second, pair.first] = f"{agreed.value:.0%} of {agreed.posts:,}"
    names = agreement.raters
    rows = [[a, *(cells.get((a, b), "") for b in names)] for a in names]
    return Table(
        "The level, pair by pair: kappa above the diagonal, posts agreed below", ["", *names], rows
    )
