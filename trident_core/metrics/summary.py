"""The comparison of two sources: scores, classes, confusion and reliability."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import BUILT_IN, FACTOR_INDEX, Codebook, Level, find_level
from trident_core.metrics.figures import Figure, Floats, share
from trident_core.metrics.own_labels import OwnLabel, compare_own_labels
from trident_core.metrics.reliability import Bin, calibration_error, reliability_bins
from trident_core.metrics.tally import (
    SCORE_NAMES,
    WEIGHTS,
    Tally,
    class_counts,
    confusion_of,
    scores_of,
)
from trident_core.metrics.timing import TimingSummary, summarise_timing

Interval = tuple[float, float] | None
RESAMPLES = 500
SCORE_TITLES = dict(zip(SCORE_NAMES, ("Risk", "Evidence", "Factors", "Composite"), strict=True))


@dataclass(frozen=True)
class ClassRow:
    name: str
    precision: Figure
    recall: Figure
    f1: Figure
    support: int


@dataclass(frozen=True)
class Summary:
    tally: Tally
    scores: dict[str, Figure]
    confusion: NDArray[np.int64]
    classes: list[ClassRow]
    under_calls: Figure
    bins: list[Bin]
    calibration_error: Figure
    timing: TimingSummary
    factor_f1_used: Figure  # over the factors that either side gave
    evidence_f1_marked: Figure  # without the posts in which neither marked a phrase
    own: list[OwnLabel]
    hidden_factors: frozenset[str]  # raters cannot give them, yet the shared task's rule counts all

    @property
    def absent_factors(self) -> list[str]:
        """Factors that neither side gave. The shared task's rule scores them 0."""
        return [row.name for row in self.classes[len(Level) :] if row.f1.value is None]

    @property
    def factors_used(self) -> int:
        return len(FACTOR_INDEX.keys() - self.absent_factors - self.hidden_factors)

    def cell_ids(self, reference: int, other: int) -> list[str]:
        return self.tally.where(self.tally.level.cell(reference, other))

    def under_call_ids(self) -> list[str]:
        return [post for level in Level if level.severe for post in self.cell_ids(level, 0)]

    def class_ids(self, name: str) -> list[str]:
        """Posts to which either side gave the level or factor, the disputed ones first."""
        tally = self.tally
        if name in FACTOR_INDEX:
            first, second = (side[:, FACTOR_INDEX[name]] for side in tally.factors)
        else:
            sides = tally.level.reference, tally.level.other
            first, second = ((side == find_level(name)) & tally.level.shared for side in sides)
        return tally.where(first ^ second) + tally.where(first & second)

    def to_json(self) -> dict[str, Any]:
        figures = {**self.scores, "under_calls": self.under_calls}
        figures["calibration_error"] = self.calibration_error
        figures["factor_f1_used"] = self.factor_f1_used
        figures["evidence_f1_marked"] = self.evidence_f1_marked
        return {
            **{name: figure.value for name, figure in figures.items()},
            "timing_f1": self.timing.f1.value,
            "timing": self.timing.to_json(),
            "posts": len(self.tally.ids),
            "only_gold": self.tally.only_reference,
            "only_predicted": self.tally.only_other,
            "intervals": {name: figure.interval for name, figure in self.scores.items()},
            "undefined": {n: f.why_undefined for n, f in figures.items() if f.value is None},
            "absent_factors": self.absent_factors,
            "confusion": self.confusion.tolist(),
            "own_labels": {each.name: each.f1.value for each in self.own},
            "classes": [asdict(row) for row in self.classes],
        }


def bootstrap(by_author: Floats, seed: int = 0) -> Floats:
    """Total counts of resamples of authors, drawn with replacement."""
    rng, authors = np.random.default_rng(seed), len(by_author)
    totals = []
    for _ in range(RESAMPLES // 50):
        draws = rng.integers(authors, size=(50, authors))
        totals.append(np.stack([np.bincount(row, minlength=authors) for row in draws]) @ by_author)
    return np.concatenate(totals)


def interval_of(samples: Floats) -> Interval:
    samples = samples[~np.isnan(samples)]
    if len(samples) < RESAMPLES // 2:
        return None
    low, high = np.percentile(samples, [2.5, 97.5])
    return float(low), float(high)


def summarise(tally: Tally, codebook: Codebook = BUILT_IN, intervals: bool = True) -> Summary:
    by_author = tally.counts_by_author()
    total = by_author.sum(0)
    resampled = bootstrap(by_author) if intervals and len(by_author) > 1 else by_author[:0]
    confusion = confusion_of(total).round().astype(np.int64)
    severe = confusion[Level.BEHAVIOR :]
    widened = [_widened_f1(resampled, more_hits) for more_hits in (0, 1)]
    bins, classes = reliability_bins(tally, tally.level), _classes(total, widened)
    hidden = frozenset(FACTOR_INDEX.keys() - (each.name for each in codebook.shown_factors))
    shown = (row.f1.value for row in classes[len(Level) :] if row.name not in hidden)
    used = [value for value in shown if value is not None]
    marked = tally.evidence[tally.marked]
    return Summary(
        tally,
        _scores(tally, total, _score_intervals(total, resampled, widened)),
        confusion,
        classes,
        share(int(severe[:, 0].sum()), int(severe.sum()), "the reference has no severe post"),
        bins,
        calibration_error(bins),
        summarise_timing(tally),
        Figure(float(np.mean(used)), int(tally.has_factors.sum()))
        if used
        else Figure(None, 0, "neither side gives any factor"),
        Figure(float(marked.mean()), len(marked))
        if len(marked)
        else Figure(None, 0, "neither side marks any phrase"),
        list(compare_own_labels(tally, codebook)),
        hidden,
    )


def one_disagreement(seen: Floats) -> Floats:
    """A table of one post on which two sides differ, spread as chance would spread it."""
    shares = seen.sum(0) + seen.sum(1) + 1
    apart = np.outer(shares, shares) * (1 - np.eye(len(seen)))
    return np.asarray(apart / apart.sum())


def _widened_f1(resampled: Floats, more_hits: int) -> Floats:
    """Each level's and factor's F1, with about one more miss, or one more hit."""
    hits, gold, given = class_counts(resampled)
    extra = np.random.default_rng(0).exponential(size=hits.shape)
    return np.asarray(2 * (hits + more_hits * extra) / (gold + given + (1 + more_hits) * extra))


def _span(lower: Interval, upper: Interval) -> Interval:
    return (lower[0], upper[1]) if lower and upper else None


def _score_intervals(total: Floats, resampled: Floats, widened: list[Floats]) -> list[Interval]:
    """Resampling cannot draw what a small sample lacks: a rare error, or a rare factor, which
    then scores 0. So, as in an exact binomial interval, the lower end gets about one more miss in
    each score and each factor, and the upper end about one more hit in each factor.
    """
    extra = np.random.default_rng(1).exponential(size=(len(resampled), 1))
    miss = np.zeros_like(total)
    miss[: len(Level) ** 2], miss[-2] = one_disagreement(confusion_of(total)).ravel(), 1
    plain, ends = scores_of(resampled), []
    for more_hits, by_class in enumerate(widened):
        scores = scores_of(resampled + (1 - more_hits) * extra * miss)
        scores[:, 2] = by_class[:, len(Level) :].mean(1)
        scores[:, 3] = scores[:, :3] @ WEIGHTS
        ends.append(map(interval_of, np.where(np.isnan(plain), np.nan, scores).T))
    return [_span(*pair) for pair in zip(*ends, strict=True)]


def _scores(tally: Tally, total: Floats, intervals: list[Interval]) -> dict[str, Figure]:
    posts = [
        int(mask.sum()) for mask in (tally.level.shared, tally.has_evidence, tally.has_factors)
    ]
    reasons = [
        f"no post has {layer} from both sides" for layer in ("a level", "evidence", "factors")
    ]
    rows = zip(
        SCORE_NAMES,
        scores_of(total),
        intervals,
        [*posts, len(tally.ids)],
        [*reasons, "it needs all three scores"],
        strict=True,
    )
    return {
        name: Figure(None, count, reason)
        if np.isnan(value)
        else Figure(float(value), count, interval=interval)
        for name, value, interval, count, reason in rows
    }


def _classes(total: Floats, widened: list[Floats]) -> list[ClassRow]:
    lower, upper = (end.T for end in widened)
    spread = [_span(*map(interval_of, ends)) for ends in zip(lower, upper, strict=True)]
    counts = np.stack(class_counts(total), 1).round().astype(int).tolist()
    return [
        ClassRow(
            name,
            share(hit, called, "the compared side never gives it"),
            share(hit, support, "the reference never gives it"),
            Figure(2 * hit / (support + called), support + called - hit, "", interval)
            if support + called
            else Figure(None, 0, "neither side gives it"),
            support,
        )
        for name, (hit, support, called), interval in zip(
            BUILT_IN.entries, counts, spread, strict=True
        )
    ]
