"""Agreement between raters, who need not have labelled the same posts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import FACTORS, Level, Timing
from trident_core.domain.labels import Labels
from trident_core.metrics.figures import Figure, Floats, ratio
from trident_core.metrics.tally import Answers, codes, evidence_f1, factor_matrix

Codes = NDArray[np.int64]
_NONE_SHARED = "the raters assessed no post in common"
_NO_VARIETY = "every answer is the same, so chance alone explains the agreement"


def cohen_kappa(first: Codes, second: Codes, classes: int, power: int = 0) -> Figure:
    """Plain, or weighted by distance to the given power. A negative code is a gap."""
    both = (first >= 0) & (second >= 0)
    posts = int(both.sum())
    if not posts:
        return Figure(None, 0, _NONE_SHARED)
    seen = np.bincount(first[both] * classes + second[both], minlength=classes**2)
    seen = seen.reshape(classes, classes)
    distance = np.abs(np.subtract.outer(np.arange(classes), np.arange(classes)))
    weights = distance**power if power else distance > 0
    return _beyond_chance(seen, np.outer(seen.sum(1), seen.sum(0)) / posts, weights, posts)


def krippendorff_alpha(table: Codes, classes: int) -> Figure:
    """Ordinal alpha of a raters-by-posts table; with two classes it is the nominal one."""
    votes = np.stack([(table == value).sum(0) for value in range(classes)], 1).astype(float)
    votes = votes[votes.sum(1) > 1]
    if not len(votes):
        return Figure(None, 0, _NONE_SHARED)
    weighted = ratio(votes, votes.sum(1, keepdims=True) - 1)
    seen = weighted.T @ votes - np.diag(weighted.sum(0))
    totals = votes.sum(0)
    ranks = np.cumsum(totals) - totals / 2
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return _beyond_chance(seen, expected, np.subtract.outer(ranks, ranks) ** 2, len(votes))


def _beyond_chance(seen: NDArray[Any], expected: Floats, cost: NDArray[Any], posts: int) -> Figure:
    by_chance = float((expected * cost).sum())
    if not by_chance:
        return Figure(None, posts, _NO_VARIETY)
    return Figure(1 - float((seen * cost).sum()) / by_chance, posts)


@dataclass(frozen=True)
class PairAgreement:
    first: str
    second: str
    level_kappa: Figure
    level_kappa_linear: Figure
    level_kappa_quadratic: Figure
    evidence_f1: Figure
    factor_kappa: dict[str, Figure]
    timing_kappa: Figure


@dataclass(frozen=True)
class Agreement:
    level_alpha: Figure
    factor_alpha: dict[str, Figure]
    pairs: list[PairAgreement]
    timing_alpha: Figure

    @property
    def shares_posts(self) -> bool:
        return any(figure.posts for _, _, figure in self.rows())

    def rows(self) -> list[tuple[str, str, Figure]]:
        """Measure, raters and figure, in the order in which every report shows them."""
        rows = [("Level: Krippendorff's alpha, ordinal", "all", self.level_alpha)]
        named = [(f"{pair.first} and {pair.second}", pair) for pair in self.pairs]
        for raters, pair in named:
            rows += [
                ("Level: Cohen's kappa", raters, pair.level_kappa),
                ("Level: kappa, linear weights", raters, pair.level_kappa_linear),
                ("Level: kappa, quadratic weights", raters, pair.level_kappa_quadratic),
                ("Evidence: phrase F1", raters, pair.evidence_f1),
            ]
        if self.timing_alpha.posts:
            rows.append(("Timing: Krippendorff's alpha, ordinal", "all", self.timing_alpha))
            rows += [("Timing: Cohen's kappa", raters, pair.timing_kappa) for raters, pair in named]
        for name in FACTORS:
            if len(self.pairs) > 1:
                rows.append((f"{name}: alpha", "all", self.factor_alpha[name]))
            rows += [(f"{name}: kappa", raters, pair.factor_kappa[name]) for raters, pair in named]
        return rows

    def to_json(self) -> dict[str, Any]:
        """Bare values on top, for scripts; `details` has each one's posts and reason."""
        pair = self.pairs[0] if len(self.pairs) == 1 else None
        phrases = [p.evidence_f1 for p in self.pairs if p.evidence_f1.value is not None]
        weight = sum(figure.posts for figure in phrases)
        return {
            "level_kappa": pair and pair.level_kappa.value,
            "level_kappa_linear": pair and pair.level_kappa_linear.value,
            "level_kappa_quadratic": pair and pair.level_kappa_quadratic.value,
            "level_alpha": self.level_alpha.value,
            "timing_kappa": pair and pair.timing_kappa.value,
            "timing_alpha": self.timing_alpha.value,
            "posts": self.level_alpha.posts,
            "evidence_f1": sum((f.value or 0) * f.posts for f in phrases) / weight
            if weight
            else None,
            "factor_kappa": pair and {name: f.value for name, f in pair.factor_kappa.items()},
            "factor_alpha": {name: figure.value for name, figure in self.factor_alpha.items()},
            "details": asdict(self),
        }


def _phrase_agreement(first: list[Labels], second: list[Labels]) -> Figure:
    # The match rule favours one side, so neither rater plays gold alone.
    scores = np.array(
        [(evidence_f1(a, b) + evidence_f1(b, a)) / 2 for a, b in zip(first, second, strict=True)]
    )
    scores = scores[~np.isnan(scores)]
    return (
        Figure(float(scores.mean()), len(scores)) if len(scores) else Figure(None, 0, _NONE_SHARED)
    )


def _factor_codes(labels: list[Labels]) -> Codes:
    assessed = np.array([each.factors is not None for each in labels], dtype=bool)
    return np.where(assessed[:, None], factor_matrix(labels), -1).T


def measure_agreement(raters: Mapping[str, Answers]) -> Agreement:
    names = list(raters)
    ids = sorted(set().union(*raters.values()))
    blank = Labels()
    labels = [[r[post].labels if post in r else blank for post in ids] for r in raters.values()]
    levels = np.stack([codes(each.level for each in rater) for rater in labels])
    timings = np.stack([codes(each.timing for each in rater) for rater in labels])
    factors = np.stack([_factor_codes(each) for each in labels], 1)
    pairs = [
        PairAgreement(
            names[a],
            names[b],
            cohen_kappa(levels[a], levels[b], len(Level)),
            cohen_kappa(levels[a], levels[b], len(Level), power=1),
            cohen_kappa(levels[a], levels[b], len(Level), power=2),
            _phrase_agreement(labels[a], labels[b]),
            {name: cohen_kappa(factors[i, a], factors[i, b], 2) for i, name in enumerate(FACTORS)},
            cohen_kappa(timings[a], timings[b], len(Timing)),
        )
        for a, b in combinations(range(len(names)), 2)
    ]
    return Agreement(
        krippendorff_alpha(levels, len(Level)),
        {name: krippendorff_alpha(factors[i], 2) for i, name in enumerate(FACTORS)},
        pairs,
        krippendorff_alpha(timings, len(Timing)),
    )
