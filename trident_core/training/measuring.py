"""Measures a finished bundle on the test authors, through the code that the app runs."""

from collections.abc import Sequence
from dataclasses import asdict

from trident_core.domain.codebook import Level, Timing
from trident_core.domain.posts import Record
from trident_core.domain.triage import Sensitivity, needs_second_look
from trident_core.inference.bundle import Measured, OperatingPoint
from trident_core.metrics.human import against_people
from trident_core.metrics.summary import Summary, summarise
from trident_core.metrics.tally import Answer, Tally
from trident_core.training.recipe import DataRecipe

_BY_SOURCE = ("posts", "risk_f1", "evidence_f1", "confusion", "timing_f1", "timing")


def _summary(gold: Sequence[Record], scored: Sequence[Record]) -> Summary:
    sides = ({record.post.id: Answer.of(record) for record in side} for side in (gold, scored))
    return summarise(Tally(*sides))


def measure(gold: Sequence[Record], scored: Sequence[Record], data: DataRecipe) -> Measured:
    """The headline figures are of the sources in the mix. Every source has its own too."""
    by_source = {}
    for source in sorted({record.post.data_set for record in gold}):
        figures = _summary([r for r in gold if r.post.data_set == source], scored).to_json()
        by_source[source] = {name: figures[name] for name in _BY_SOURCE}
    gold, scored = ([r for r in side if data.weight_of(r.post.data_set)] for side in (gold, scored))
    summary = _summary(gold, scored)
    f1, missed = against_people((record.post, record.answer.level) for record in scored)
    return Measured(
        summary=summary.to_json(),
        against_people={"weighted_f1": asdict(f1), "missed": asdict(missed)},
        factor_f1={row.name: row.f1.value for row in summary.classes[len(Level) :]},
        operating_points=tuple(_operating_point(each, gold, scored) for each in Sensitivity),
        by_source=by_source if len(by_source) > 1 else {},
    )


def _operating_point(
    sensitivity: Sensitivity, gold: Sequence[Record], scored: Sequence[Record]
) -> OperatingPoint:
    """A post reaches a person early if it is above Indicator, urgent, not scored, or marked."""
    passed_over = [
        truth.labels.level
        for truth, record in zip(gold, scored, strict=True)
        if record.prediction
        and record.answer.level == Level.INDICATOR
        and record.answer.timing != Timing.NOW
        and not needs_second_look(record.prediction, sensitivity)
    ]
    levels = [record.labels.level for record in gold]
    return OperatingPoint(
        name=sensitivity.value,
        cut=sensitivity.threshold,
        posts=len(gold),
        higher_posts=sum(map(bool, levels)),
        higher_missed=sum(map(bool, passed_over)),
        severe_posts=sum(bool(level and level.severe) for level in levels),
        severe_missed=sum(bool(level and level.severe) for level in passed_over),
        flagged=len(gold) - len(passed_over),
    )
