"""Fits a policy on scores from the exported files. The test posts never come here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from trident_core.decision.answer import blends
from trident_core.decision.evidence import choose_evidence
from trident_core.decision.factors import fit_rescaling, fit_thresholds, pooled
from trident_core.decision.levels import Floats, calibrated
from trident_core.decision.policy import Policy, Rescaling
from trident_core.domain.matching import phrase_f1
from trident_core.metrics.tally import factor_matrix
from trident_core.training.recipe import Recipe
from trident_core.training.stored import Scored

WORD_THRESHOLDS = (0.3, 0.4, 0.5, 0.6)
# Keeps a small development split from moving the levels far.
PRIOR_STRENGTH = 4.0


@dataclass(frozen=True)
class HeldOut:
    """`development` is scored as deployed; `out_of_fold` by the one fold that did not see it."""

    development: Sequence[Scored]
    out_of_fold: Sequence[Scored]


def unfitted_policy(recipe: Recipe) -> Policy:
    decision, members = recipe.decision, recipe.members
    return Policy(
        {member.name: member.level_weight for member in members if member.level_weight},
        tuple(member.name for member in members if member.gives_evidence),
        {member.name: Rescaling() for member in members if member.gives_factors},
        miss_cost=decision.miss_cost,
        span_confidence=decision.span_confidence or 0.0,
        clause_reach=decision.clause_reach,
        orientation_needs_distress=decision.orientation_needs_distress,
        votes=decision.votes,
        rules=decision.rules,
        timing_weights={m.name: m.timing_weight for m in members if m.timing_weight},
        urgent_from=decision.urgent_from,
        spared_when_calm=tuple(m.name for m in members if m.digest_words and decision.calm_below),
        calm_below=decision.calm_below,
    )


def factor_logits(posts: Sequence[Scored], member: str) -> Floats:
    return np.stack([each.factors[member] for each in posts])


def calibrate(policy: Policy, recipe: Recipe, held_out: HeldOut) -> Policy:
    decision, weight_of = recipe.decision, recipe.data.weight_of
    held_out = HeldOut(
        *(
            [each for each in posts if weight_of(each.record.post.data_set)]
            for posts in (held_out.development, held_out.out_of_fold)
        )
    )
    policy = _fit_chances(policy, held_out.development, weight_of)
    pool = dict.fromkeys(policy.pool, Rescaling())
    fitted_on = [
        each
        for each in held_out.out_of_fold or held_out.development
        if each.record.labels.factors is not None
    ]
    thresholds = policy.thresholds
    if fitted_on:
        logits = pooled({name: factor_logits(fitted_on, name) for name in pool}, pool)
        gold = factor_matrix([each.record.labels for each in fitted_on])
        thresholds = fit_thresholds(logits, gold, shrunk=decision.thresholds == "shrunk")
    if held_out.out_of_fold and decision.rescale:
        pool = {
            name: fit_rescaling(
                factor_logits(held_out.development, name), factor_logits(held_out.out_of_fold, name)
            )
            for name in pool
        }
    policy = replace(policy, pool=pool, thresholds=thresholds)
    candidates = [replace(policy, word_threshold=cut) for cut in WORD_THRESHOLDS]
    return max(candidates, key=lambda each: _evidence_score(each, held_out.development))


def _fit_chances(
    policy: Policy, posts: Sequence[Scored], weight_of: Callable[[str], float]
) -> Policy:
    levels, timings = [], []
    for each in posts:
        level, timing = blends(each.levels, each.timings, policy)
        gold, weight = each.record.labels, weight_of(each.record.post.data_set)
        if gold.level is not None:
            levels.append((level, int(gold.level), weight))
        if timing is not None and gold.timing is not None:
            timings.append((timing, int(gold.timing), weight))
    temperature, bias = _fit_scale(levels)
    policy = replace(policy, temperature=temperature, level_bias=bias)
    if timings:
        temperature, bias = _fit_scale(timings)
        policy = replace(policy, timing_temperature=temperature, timing_bias=bias)
    return policy


def _fit_scale(posts: Sequence[tuple[Floats, int, float]]) -> tuple[float, tuple[float, ...]]:
    """A temperature and a bias, from each post's blended chances, gold answer and weight."""
    blended, gold, weights = map(np.array, zip(*posts, strict=True))

    def loss(values: Floats) -> float:
        chances = calibrated(blended, np.exp(values[0]), tuple(values[1:]))
        surprise = -np.log(chances[np.arange(len(gold)), gold] + 1e-12) @ weights
        return float(surprise + PRIOR_STRENGTH * (values**2).sum())

    best = minimize(loss, np.zeros(1 + blended.shape[1])).x
    return round(float(np.exp(best[0])), 4), tuple(best[1:].round(4).tolist())


def _evidence_score(policy: Policy, posts: Sequence[Scored]) -> float:
    total = 0.0
    for each in posts:
        labels = each.record.labels
        if labels.level and labels.evidence:
            panel = [s for name in policy.taggers for s in each.words[name][labels.level - 1]]
            found = choose_evidence(each.record.post.text, panel, policy)
            total += phrase_f1([s.text for s in found], [s.text for s in labels.evidence])
    return total
