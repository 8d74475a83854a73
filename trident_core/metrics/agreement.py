"""Agreement between raters, who need not have labelled the same posts."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from trident_core.domain.codebook import BUILT_IN, Codebook, Level, Timing
from trident_core.domain.labels import Labels
from trident_core.metrics.chance import Codes, Resampler
from trident_core.metrics.figures import Figure, Floats
from trident_core.metrics.tally import (
    Answer,
    Answers,
    codes,
    evidence_f1,
    factor_codes,
    scale_codes,
)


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
    level_percent: Figure
    evidence_f1_marked: Figure  # without the posts in which neither marked a phrase
    scale_kappa: dict[str, Figure]


@dataclass(frozen=True)
class Agreement:
    level_alpha: Figure
    factor_alpha: dict[str, Figure]
    pairs: list[PairAgreement]
    timing_alpha: Figure
    level_percent: Figure
    scale_alpha: dict[str, Figure]

    @property
    def shares_posts(self) -> bool:
        return any(figure.posts for _, _, figure in self.rows())

    @property
    def raters(self) -> list[str]:
        return list(dict.fromkeys(name for p in self.pairs for name in (p.first, p.second)))

    def rows(self) -> list[tuple[str, str, Figure]]:
        """Measure, raters and figure, in the order in which every report shows them."""
        rows = [("Level: Krippendorff's alpha, ordinal", "all", self.level_alpha)]
        rows += [("Level: share of posts on which all agree", "all", self.level_percent)] * (
            len(self.pairs) > 1
        )
        named = [(f"{pair.first} and {pair.second}", pair) for pair in self.pairs]
        for raters, pair in named:
            rows += [
                ("Level: share of posts agreed", raters, pair.level_percent),
                ("Level: Cohen's kappa", raters, pair.level_kappa),
                ("Level: kappa, linear weights", raters, pair.level_kappa_linear),
                ("Level: kappa, quadratic weights", raters, pair.level_kappa_quadratic),
                ("Evidence: phrase F1", raters, pair.evidence_f1),
                ("Evidence: phrase F1 where either marked any", raters, pair.evidence_f1_marked),
            ]
        if self.timing_alpha.posts:
            rows.append(("Timing: Krippendorff's alpha, ordinal", "all", self.timing_alpha))
            rows += [("Timing: Cohen's kappa", raters, pair.timing_kappa) for raters, pair in named]
        for name, alpha in self.scale_alpha.items():
            rows.append((f"{name}: alpha", "all", alpha))
            rows += [(f"{name}: kappa", raters, pair.scale_kappa[name]) for raters, pair in named]
        for name in self.factor_alpha:
            if len(self.pairs) > 1:
                rows.append((f"{name}: alpha", "all", self.factor_alpha[name]))
            rows += [(f"{name}: kappa", raters, pair.factor_kappa[name]) for raters, pair in named]
        return rows

    def to_json(self) -> dict[str, Any]:
        """Bare values on top, for scripts; `details` has each one's posts and reason."""
        pair = self.pairs[0] if len(self.pairs) == 1 else None
        return {
            "level_kappa": pair and pair.level_kappa.value,
            "level_kappa_linear": pair and pair.level_kappa_linear.value,
            "level_kappa_quadratic": pair and pair.level_kappa_quadratic.value,
            "level_alpha": self.level_alpha.value,
            "timing_kappa": pair and pair.timing_kappa.value,
            "timing_alpha": self.timing_alpha.value,
            "posts": self.level_alpha.posts,
            "level_percent": self.level_percent.value,
            "evidence_f1": _pooled([p.evidence_f1 for p in self.pairs]),
            "evidence_f1_marked": _pooled([p.evidence_f1_marked for p in self.pairs]),
            "scale_alpha": {name: figure.value for name, figure in self.scale_alpha.items()},
            "factor_kappa": pair and {name: f.value for name, f in pair.factor_kappa.items()},
            "factor_alpha": {name: figure.value for name, figure in self.factor_alpha.items()},
            "details": asdict(self),
        }


def _pooled(figures: list[Figure]) -> float | None:
    posts = sum(figure.posts for figure in figures)
    return sum((each.value or 0) * each.posts for each in figures) / posts if posts else None


def _phrase_agreement(first: list[Answer], second: list[Answer]) -> tuple[Floats, Floats]:
    """For each post, and again without those where both are empty, which agree for nothing."""
    pairs = [(a.labels, b.labels) for a, b in zip(first, second, strict=True)]
    # The match rule favours one side, so neither rater plays gold alone.
    scores = np.array([(evidence_f1(a, b) + evidence_f1(b, a)) / 2 for a, b in pairs])
    return scores, np.where([bool(a.evidence or b.evidence) for a, b in pairs], scores, np.nan)


def measure_agreement(raters: Mapping[str, Answers], codebook: Codebook = BUILT_IN) -> Agreement:
    names = list(raters)
    authors = {post: each.group for rater in raters.values() for post, each in rater.items()}
    ids, blank = sorted(authors), Answer(Labels(), "")
    answers = [[rater.get(post, blank) for post in ids] for rater in raters.values()]
    draws = Resampler([authors[post] for post in ids])

    def table(codes_of: Callable[[list[Answer]], Codes]) -> Codes:
        return np.stack([codes_of(each) for each in answers])

    levels = table(lambda rater: codes(each.labels.level for each in rater))
    timings = table(lambda rater: codes(each.labels.timing for each in rater))
    stacked = table(lambda rater: factor_codes(rater, codebook.factor_names))
    factors = dict(zip(codebook.factor_names, stacked.transpose(2, 0, 1), strict=True))
    scales = {entry: table(partial(scale_codes, scale=entry)) for entry in codebook.scales}

    def pair(a: int, b: int) -> PairAgreement:
        phrases, marked = map(draws.mean, _phrase_agreement(answers[a], answers[b]))
        kappa, linear, quadratic = (
            draws.kappa(levels[a], levels[b], len(Level), p) for p in range(3)
        )
        return PairAgreement(
            names[a],
            names[b],
            kappa,
            linear,
            quadratic,
            phrases,
            {name: draws.kappa(given[a], given[b], 2) for name, given in factors.items()},
            draws.kappa(timings[a], timings[b], len(Timing)),
            draws.percent(levels[[a, b]]),
            marked,
            {e.name: draws.kappa(given[a], given[b], len(e.values)) for e, given in scales.items()},
        )

    return Agreement(
        draws.alpha(levels, len(Level)),
        {name: draws.alpha(given, 2) for name, given in factors.items()},
        [pair(a, b) for a, b in combinations(range(len(names)), 2)],
        draws.alpha(timings, len(Timing)),
        draws.percent(levels),
        {e.name: draws.alpha(given, len(e.values), e.ordered) for e, given in scales.items()},
    )
