"""The paper's instrument for telling a real gain from noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trident_core.domain.errors import InputError
from trident_core.metrics.figures import Floats
from trident_core.metrics.summary import bootstrap, interval_of
from trident_core.metrics.tally import SCORE_NAMES, Answers, Tally, assessed_ids, scores_of

HOLDS_AT = 0.8
HOLDS_AT_IF_PICKED = 0.9
TIED_WITHIN = 1e-12
# The false-alarm rate is measured on this many equal pairs, with authors pooled into groups.
NULL_TRIALS, NULL_GROUPS, NULL_RESAMPLES = 300, 200, 100


@dataclass(frozen=True)
class PairedResult:
    """B against A. The null band and seed range need other seeds of A's recipe.

    As in the paper, a tie is no win. `interval` is the 95% bootstrap interval of the difference.
    """

    metric: str
    posts: int
    left_out: int
    authors: int
    resamples: int
    score_a: float
    score_b: float
    win_rate: float
    mean_difference: float
    spread: float
    required_win_rate: float
    holds: bool
    selection_inflation: float
    corrected_difference: float
    null_band: float | None
    seed_range: float | None
    tie_rate: float
    false_alarm_rate: float
    interval: tuple[float, float] | None

    @property
    def shown_interval(self) -> str:
        return "{:+.4f} to {:+.4f}".format(*self.interval) if self.interval else "undefined"


def _halves(authors: int, resamples: int, rng: np.random.Generator) -> Floats:
    return np.stack(
        [rng.permutation(authors) < authors // 2 for _ in range(resamples)], dtype=float
    )


def _false_alarm_rate(
    a: Floats, b: Floats, column: int, required: float, rng: np.random.Generator
) -> float:
    """How often the rule says "holds" once A and B are made equal.

    A coin decides, author by author, whether the two swap their answers.
    """
    groups = min(len(a), NULL_GROUPS)
    a, b = (np.stack([each[n::groups].sum(0) for n in range(groups)]) for each in (a, b))
    draws = _halves(groups, NULL_RESAMPLES, rng)
    drawn_a, drawn_b, alarms = draws @ a, draws @ b, 0
    for _ in range(NULL_TRIALS):
        swapped = (draws * rng.integers(2, size=groups)) @ (b - a)
        gain = (scores_of(drawn_b - swapped) - scores_of(drawn_a + swapped))[:, column]
        alarms += int((gain > TIED_WITHIN).sum() >= required * np.isfinite(gain).sum())
    return alarms / NULL_TRIALS


def compare_paired(
    gold: Answers,
    a: Answers,
    b: Answers,
    *,
    seeds_of_a: Sequence[Answers] = (),
    best_of: int = 1,
    metric: str | None = None,
    resamples: int = 200,
    seed: int = 0,
) -> PairedResult:
    """Scores every system on the same halves of the authors, drawn without replacement."""
    systems = [b, a, *seeds_of_a]
    shared = assessed_ids(gold).intersection(*map(assessed_ids, systems))
    reference = {post: gold[post] for post in shared}
    counts = [Tally(reference, system).counts_by_author() for system in systems]
    authors = len(counts[0])
    if authors < 2:
        raise InputError("Resampling needs posts by two or more authors that every file labels.")
    whole = np.stack([scores_of(each.sum(0)) for each in counts])
    metric = metric or ("risk_f1" if np.isnan(whole[:, -1]).any() else "composite")
    column = SCORE_NAMES.index(metric)
    if np.isnan(whole[:, column]).any():
        raise InputError(f"{metric} is undefined: a file lacks the labels that it needs.")

    rng = np.random.default_rng(seed)
    draws = _halves(authors, resamples, rng)
    scores: Floats = np.stack([scores_of(draws @ each)[:, column] for each in counts])
    scores = scores[:, ~np.isnan(scores).any(0)]
    difference = scores[0] - scores[1]
    win_rate, spread = float((difference > TIED_WITHIN).mean()), float(difference.std(ddof=1))
    required = HOLDS_AT_IF_PICKED if best_of > 1 else HOLDS_AT
    inflation = spread * math.sqrt(2 * math.log(best_of))
    noise = [np.abs(one - other) for one, other in combinations(scores[1:], 2)]
    alarm = _false_alarm_rate(counts[1], counts[0], column, required, rng)
    # One seed draws the same authors for both, which pairs the two.
    of_b, of_a = (scores_of(bootstrap(each, seed))[:, column] for each in counts[:2])
    return PairedResult(
        metric,
        len(shared),
        len(assessed_ids(gold)) - len(shared),
        authors,
        len(difference),
        float(whole[1, column]),
        float(whole[0, column]),
        win_rate,
        float(difference.mean()),
        spread,
        required,
        win_rate >= required,
        inflation,
        float(difference.mean()) - inflation,
        float(np.percentile(noise, 95)) if noise else None,
        float(np.ptp(whole[1:, column])) if noise else None,
        tie_rate=float((np.abs(difference) <= TIED_WITHIN).mean()),
        false_alarm_rate=1 - (1 - alarm) ** best_of,  # at most: candidates are seldom independent
        interval=interval_of(of_b - of_a),
    )
