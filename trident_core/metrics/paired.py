"""The paper's instrument for telling a real gain from noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trident_core.domain.errors import InputError
from trident_core.metrics.figures import Floats
from trident_core.metrics.tally import SCORE_NAMES, Answers, Tally, assessed_ids, scores_of

HOLDS_AT = 0.8
HOLDS_AT_IF_PICKED = 0.9


@dataclass(frozen=True)
class PairedResult:
    """B against A. The null band and seed range need other seeds of A's recipe."""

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
    draws = np.stack([rng.permutation(authors) < authors // 2 for _ in range(resamples)])
    scores: Floats = np.stack([scores_of(draws @ each)[:, column] for each in counts])
    scores = scores[:, ~np.isnan(scores).any(0)]
    difference = scores[0] - scores[1]
    win_rate, spread = float((difference > 1e-12).mean()), float(difference.std(ddof=1))
    required = HOLDS_AT_IF_PICKED if best_of > 1 else HOLDS_AT
    inflation = spread * math.sqrt(2 * math.log(best_of))
    noise = [np.abs(one - other) for one, other in combinations(scores[1:], 2)]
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
    )
