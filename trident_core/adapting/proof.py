"""Before and after, on posts that the heads were not fitted on."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from trident_core.adapting.targets import Target
from trident_core.decision.heads import Layer
from trident_core.domain.codebook import FACTORS, Level
from trident_core.domain.labels import Labels
from trident_core.metrics.paired import compare_paired
from trident_core.metrics.tally import Answer

FOLDS = 5


class Misses(NamedTuple):
    """Severe posts given as less than severe, or as Indicator; and urgent ones not given `now`."""

    severe: int
    as_indicator: int
    urgent: int

    @classmethod
    def of(cls, gold: Sequence[Labels], given: Sequence[Labels]) -> "Misses":
        pairs = list(zip(gold, given, strict=True))
        severe = [(a, b) for a, b in pairs if a.level is not None and a.level.severe]
        return cls(
            # Wrongly calling it a history sinks a post as far as a lower level does.
            sum((b.level or 0) < Level.BEHAVIOR or (a.severe and not b.severe) for a, b in severe),
            sum(b.level is Level.INDICATOR for _, b in severe),
            sum(a.urgent and not b.urgent for a, b in pairs),
        )


@dataclass(frozen=True)
class Check:
    """What two models miss of the same posts."""

    gold: Sequence[Labels]
    before: Misses
    after: Misses

    @classmethod
    def of(
        cls, gold: Sequence[Labels], before: Sequence[Labels], after: Sequence[Labels]
    ) -> "Check":
        return cls(gold, Misses.of(gold, before), Misses.of(gold, after))

    @property
    def passed(self) -> bool:
        return all(after <= before for before, after in zip(self.before, self.after, strict=True))

    @property
    def most(self) -> Misses:
        """How many there were to miss."""
        return Misses.of(self.gold, [Labels(Level.INDICATOR)] * len(self.gold))


@dataclass(frozen=True)
class Gain:
    before: float
    after: float
    win_rate: float
    holds: bool


def deal_folds(groups: Sequence[str]) -> list[int]:
    """A fold for each post. An author's posts stay together, and the folds are of like size."""
    sizes, fold_of = [0] * FOLDS, {}
    counts = Counter(groups)
    for group in sorted(counts, key=lambda g: (-counts[g], hashlib.sha256(g.encode()).digest())):
        fold_of[group] = fold = sizes.index(min(sizes))
        sizes[fold] += counts[group]
    return [fold_of[group] for group in groups]


def gain_of(targets: Sequence[Target], sides: Sequence[Sequence[Answer]], best_of: int = 1) -> Gain:
    """The test of `trident compare`, for gold, before and after.

    It scores four levels or 24 factors, so other labels borrow their places.
    """
    first = targets[0]
    as_level = first.layer in (Layer.LEVEL, Layer.TIMING)

    def placed(answer: Answer) -> Answer:
        if as_level:
            return Answer(Labels(Level(first.given(answer) or 0)), answer.group)
        if first.values:
            places = [first.given(answer) or 0]
        else:
            places = [place for place, target in enumerate(targets) if target.given(answer)]
        return replace(answer, labels=Labels(factors=tuple(FACTORS[place] for place in places)))

    gold, before, after = ({str(n): placed(a) for n, a in enumerate(side)} for side in sides)
    metric = "risk_f1" if as_level else "factor_f1"
    result = compare_paired(gold, before, after, best_of=best_of, metric=metric)
    # A mean over the factors or values that people gave, and not over the empty places.
    used = {name for answer in gold.values() for name in answer.labels.factors or ()}
    share = 1 if as_level else len(FACTORS) / max(len(used), 1)
    return Gain(result.score_a * share, result.score_b * share, result.win_rate, result.holds)
