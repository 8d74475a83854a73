"""Two sources of labels, lined up post by post. Every score is a function of these counts."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import (
    BUILT_IN,
    FACTOR_INDEX,
    FACTORS,
    Codebook,
    Entry,
    Level,
    Timing,
)
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.matching import phrase_f1
from trident_core.domain.posts import Record
from trident_core.metrics.figures import Floats, ratio

WEIGHTS = (0.4, 0.3, 0.3)
SCORE_NAMES = ("risk_f1", "evidence_f1", "factor_f1", "composite")
_LEVELS, _FACTORS = len(Level), len(FACTORS)
_CELLS = _LEVELS * _LEVELS


@dataclass(frozen=True, slots=True)
class Answer:
    """One source's labels for a post. `group` is the unit of resampling, the author.

    Of a site's own factors, those outside `knows` were not assessed, and so are not absent.
    """

    labels: Labels
    group: str
    probabilities: tuple[float, ...] = ()
    timing_probabilities: tuple[float, ...] = ()
    knows: frozenset[str] = frozenset()

    def has(self, factor: str) -> bool | None:
        if factor in (self.labels.factors or ()):
            return True
        known = factor in FACTOR_INDEX or factor in self.knows
        return False if known and self.labels.factors is not None else None

    @classmethod
    def of_prediction(cls, prediction: Prediction, group: str) -> "Answer":
        chances = prediction.probabilities, prediction.timing_probabilities
        return cls(prediction.labels, group, *chances, prediction.own_factors)

    @classmethod
    def of(cls, record: Record, codebook: Codebook = BUILT_IN) -> "Answer":
        labels, prediction = record.answer, record.prediction
        if prediction and prediction.labels == labels:
            return cls.of_prediction(prediction, record.post.group)
        return cls(labels, record.post.group, knows=codebook.own_factors_at(codebook.version))


Answers = Mapping[str, Answer]
Choice = tuple[int | None, tuple[float, ...]]  # an answer, and any chances behind it


def assessed_ids(answers: Answers) -> set[str]:
    return {post for post, answer in answers.items() if answer.labels.assessed}


def codes(values: Iterable[int | None]) -> NDArray[np.int64]:
    """Levels or timings as numbers, with -1 for not assessed."""
    return np.array([-1 if value is None else value for value in values], dtype=np.int64)


class Scale:
    """Both sides' answers on one ordered scale, the level or the timing."""

    def __init__(self, reference: Sequence[Choice], other: Sequence[Choice], size: int) -> None:
        self.reference = codes(value for value, _ in reference)
        self.other = codes(value for value, _ in other)
        self.shared = (self.reference >= 0) & (self.other >= 0)
        missing = (np.nan,) * size
        self.probabilities = np.array(
            [b or a or missing for (_, a), (_, b) in zip(reference, other, strict=True)]
        ).reshape(-1, size)
        # Reliability judges whichever side has probabilities against the other side's answer.
        model_is_other = np.array([bool(chances) for _, chances in other], bool)
        self.judged_by = np.where(model_is_other, self.reference, self.other)

    def cell(self, reference: int, other: int) -> NDArray[np.bool_]:
        return np.asarray((self.reference == reference) & (self.other == other))


def factor_matrix(labels: Sequence[Labels]) -> NDArray[np.bool_]:
    matrix = np.zeros((len(labels), _FACTORS), dtype=bool)
    for row, each in enumerate(labels):
        for name in FACTOR_INDEX.keys() & (each.factors or ()):
            matrix[row, FACTOR_INDEX[name]] = True
    return matrix


def factor_codes(answers: Sequence[Answer], names: Sequence[str]) -> NDArray[np.int64]:
    """Posts by factors: 1 present, 0 absent and -1 not assessed."""
    labels = [each.labels for each in answers]
    assessed = np.array([each.factors is not None for each in labels], dtype=bool)
    usual = np.where(assessed[:, None], factor_matrix(labels), -1)
    columns = [
        usual[:, FACTOR_INDEX[name]]
        if name in FACTOR_INDEX
        else codes(a.has(name) for a in answers)
        for name in names
    ]
    return np.stack(columns, 1)


def scale_codes(answers: Sequence[Answer], scale: Entry) -> NDArray[np.int64]:
    places = {value: place for place, value in enumerate(scale.values)}
    return codes(places.get(each.labels.scales.get(scale.name, "")) for each in answers)


def evidence_f1(reference: Labels, other: Labels) -> float:
    if reference.evidence is None or other.evidence is None:
        return np.nan
    return phrase_f1([s.text for s in other.evidence], [s.text for s in reference.evidence])


class Tally:
    """The posts that both sides labelled. A layer counts only where both assessed it."""

    def __init__(self, reference: Answers, other: Answers) -> None:
        left, right = assessed_ids(reference), assessed_ids(other)
        self.ids = sorted(left & right)
        self.only_reference, self.only_other = len(left - right), len(right - left)
        first = [reference[post].labels for post in self.ids]
        second = [other[post].labels for post in self.ids]
        pairs = list(zip(first, second, strict=True))

        left_side, right_side = ([side[post] for post in self.ids] for side in (reference, other))
        self.sides = left_side, right_side
        self.level = Scale(
            [(each.labels.level, each.probabilities) for each in left_side],
            [(each.labels.level, each.probabilities) for each in right_side],
            len(Level),
        )
        self.timing = Scale(
            [(each.labels.timing, each.timing_probabilities) for each in left_side],
            [(each.labels.timing, each.timing_probabilities) for each in right_side],
            len(Timing),
        )
        self.evidence = np.array([evidence_f1(*pair) for pair in pairs], dtype=float)
        self.has_evidence = ~np.isnan(self.evidence)
        self.marked = self.has_evidence & np.array(
            [bool(a.evidence or b.evidence) for a, b in pairs], bool
        )
        self.has_factors = np.array(
            [a.factors is not None and b.factors is not None for a, b in pairs], dtype=bool
        )
        both = self.has_factors[:, None]
        self.factors = factor_matrix(first) & both, factor_matrix(second) & both
        names = np.array([reference[post].group for post in self.ids], dtype=object)
        self.groups = np.unique(names, return_inverse=True)[1]

    def where(self, mask: NDArray[np.bool_]) -> list[str]:
        return [self.ids[row] for row in np.flatnonzero(mask)]

    def levels_of(self, post: str) -> tuple[Level, Level] | None:
        row = bisect_left(self.ids, post)
        if self.ids[row : row + 1] != [post] or not self.level.shared[row]:
            return None
        return Level(self.level.reference[row]), Level(self.level.other[row])

    @cached_property
    def now_disputed(self) -> NDArray[np.bool_]:
        timing = self.timing
        return np.asarray(
            timing.shared & ((timing.reference == Timing.NOW) != (timing.other == Timing.NOW))
        )

    def disputes_now(self, post: str) -> bool:
        """For a post that both sides labelled."""
        return bool(self.now_disputed[bisect_left(self.ids, post)])

    def counts_by_author(self) -> Floats:
        """A row for each author. Rows add, so a resample is a weighted sum of them."""
        cells = np.zeros((len(self.ids), _CELLS), dtype=np.float32)
        rows = np.flatnonzero(self.level.shared)
        cells[rows, self.level.reference[rows] * _LEVELS + self.level.other[rows]] = 1
        gold, given = self.factors
        layers = [np.nan_to_num(self.evidence), self.has_evidence, self.has_factors]
        counts = np.column_stack([cells, gold & given, gold, given, *layers])
        totals = np.zeros((self.groups.max(initial=-1) + 1, counts.shape[1]))
        np.add.at(totals, self.groups, counts)
        return totals


def confusion_of(counts: Floats) -> Floats:
    return counts[..., :_CELLS].reshape(*counts.shape[:-1], _LEVELS, _LEVELS)


def class_counts(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """Hits, reference positives and given positives of the levels, then the factors."""
    confusion = confusion_of(counts)
    levels = (np.diagonal(confusion, 0, -2, -1), confusion.sum(-1), confusion.sum(-2))
    factors = np.split(counts[..., _CELLS:-3], 3, axis=-1)
    hits, gold, given = (np.concatenate(pair, -1) for pair in zip(levels, factors, strict=True))
    return hits, gold, given


def weighted_f1(confusion: Floats) -> Floats:
    gold, given = confusion.sum(-1), confusion.sum(-2)
    f1 = ratio(2 * np.diagonal(confusion, 0, -2, -1), gold + given)
    return ratio((f1 * gold).sum(-1), gold.sum(-1), np.nan)


def scores_of(counts: Floats) -> Floats:
    """R, E, F and the composite along the last axis; NaN where no post counts."""
    hits, gold, given = class_counts(counts)
    risk = weighted_f1(confusion_of(counts))
    evidence = ratio(counts[..., -3], counts[..., -2], np.nan)
    macro = ratio(2 * hits, gold + given)[..., _LEVELS:].mean(-1)
    parts = np.stack([risk, evidence, np.where(counts[..., -1] > 0, macro, np.nan)], -1)
    return np.concatenate([parts, (parts * WEIGHTS).sum(-1, keepdims=True)], -1)
