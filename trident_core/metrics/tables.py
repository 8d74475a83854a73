"""Figures as rows of text, so that the terminal, the window and reports say the same."""

from collections.abc import Sequence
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


def _row(name: str, figure: Figure) -> list[str]:
    return [name, str(figure), f"{figure.posts:,}"]


def coverage(summary: Summary, reference: str, other: str) -> str:
    tally = summary.tally
    return (
        f"{counted(len(tally.ids), 'post')} in common. Left out: {tally.only_reference:,} "
        f"labelled only by {reference}, and {tally.only_other:,} only by {other}."
    )


def scores_table(summary: Summary) -> Table:
    rows = [_row(title, summary.scores[name]) for name, title in SCORE_TITLES.items()]
    rows.append(_row("Under-calls (share of severe posts given as Indicator)", summary.under_calls))
    rows.append(_row("Calibration error", summary.calibration_error))
    if (timing := summary.timing).f1.posts:
        rows += [
            _row("Timing, weighted F1 (outside the composite)", timing.f1),
            _row("Share of now posts given a later timing", timing.missed),
            _row("Calibration error of the timing", timing.calibration_error),
        ]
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
    return Table("Reliability of the model's probabilities", header, rows)


def timing_table(summary: Summary) -> Table:
    order = list(reversed(Timing))
    rows = [[a.label, *(str(summary.timing.confusion[a, b]) for b in order)] for a in order]
    return Table("Timing: the reference is in rows", ["", *(each.label for each in order)], rows)


def classes_table(summary: Summary) -> Table:
    rows = [
        [row.name, str(row.precision), str(row.recall), str(row.f1), str(row.support)]
        for row in summary.classes
    ]
    return Table("Each level and factor", ["Label", "Precision", "Recall", "F1", "Support"], rows)


def absent_note(summary: Summary) -> str:
    if not summary.absent_factors or summary.scores["factor_f1"].value is None:
        return ""
    return (
        f"Given by neither side, and so scored 0 in Factors: {', '.join(summary.absent_factors)}."
    )


def agreement_table(agreement: Agreement) -> Table:
    rows = [[name, raters, *_row(name, figure)[1:]] for name, raters, figure in agreement.rows()]
    return Table("Agreement", ["Measure", "Raters", "Value", "Posts"], rows)
