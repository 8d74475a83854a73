"""From members' scores to an answer, in the paper's order. Scoring and evaluation share it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from trident_core.decision.evidence import choose_evidence
from trident_core.decision.factors import pooled
from trident_core.decision.levels import Floats, blend, calibrated, cheapest_level, sigmoid
from trident_core.decision.orientation import ORIENTATION, names_distress_over_identity
from trident_core.decision.policy import Policy
from trident_core.decision.rules import apply_rules
from trident_core.decision.timing import choose_timing
from trident_core.domain.codebook import FACTORS, Level, Timing
from trident_core.domain.labels import CAUTION, Labels, Prediction, Raise

ROUTER = "router"


@dataclass(frozen=True)
class RawScores:
    """What the members made of one post. Taggers and router run only when they are asked."""

    levels: Mapping[str, Floats]
    factors: Mapping[str, Floats]
    word_scores: Callable[[str, Level], Sequence[Floats]]
    says_attempt: Callable[[], bool] | None = None
    timings: Mapping[str, Floats] = field(default_factory=dict)


def _without(weights: Mapping[str, float], spared: Sequence[str]) -> dict[str, float]:
    return {name: weight for name, weight in weights.items() if name not in spared}


def spared_members(
    levels: Mapping[str, Floats], timings: Mapping[str, Floats], policy: Policy
) -> tuple[str, ...]:
    """The members that this post does not need. Only the other members' scores are read."""
    spared = policy.spared_when_calm
    if not spared:
        return ()
    doubt = 1 - blend(levels, _without(policy.level_weights, spared))[Level.INDICATOR]
    if policy.timing_weights:
        doubt = max(doubt, blend(timings, _without(policy.timing_weights, spared))[Timing.NOW])
    return spared if doubt < policy.calm_below else ()


def blends(
    levels: Mapping[str, Floats], timings: Mapping[str, Floats], policy: Policy
) -> tuple[Floats, Floats | None]:
    """The chances of each level and timing, before calibration."""
    spared = spared_members(levels, timings, policy)
    timing_weights = _without(policy.timing_weights, spared)
    return (
        blend(levels, _without(policy.level_weights, spared)),
        blend(timings, timing_weights) if timing_weights else None,
    )


def decide(text: str, readings: RawScores, policy: Policy) -> Prediction:
    blended, blended_timing = blends(readings.levels, readings.timings, policy)
    chances = calibrated(blended, policy.temperature, policy.level_bias)
    level = cheapest_level(chances, policy)
    raises = [Raise(CAUTION, level)] if level > chances.argmax() else []

    spans = []
    if level > Level.INDICATOR or not policy.empty_for_indicator:
        asked = max(level, Level.IDEATION)
        panel = [each for name in policy.taggers for each in readings.word_scores(name, asked)]
        spans = choose_evidence(text, panel, policy)

    if level > Level.INDICATOR:
        raises += apply_rules(text, spans, level, policy.rules)
        level = raises[-1].level if raises else level
        if level < Level.ATTEMPT and readings.says_attempt and readings.says_attempt():
            level = Level.ATTEMPT
            raises.append(Raise(ROUTER, level))

    logits = pooled(readings.factors, policy.pool)
    if policy.orientation_needs_distress and not names_distress_over_identity(text):
        logits = np.where(np.arange(len(FACTORS)) == ORIENTATION, -np.inf, logits)
    cuts = zip(FACTORS, logits, policy.thresholds, strict=True)
    factors = tuple(name for name, logit, cut in cuts if logit >= cut)

    timing, timing_chances = None, np.empty(0)
    if blended_timing is not None:
        timing_chances = calibrated(blended_timing, policy.timing_temperature, policy.timing_bias)
        timing = choose_timing(timing_chances, level, policy.urgent_from)
    return Prediction(
        Labels(level, tuple(spans), factors, timing=timing),
        tuple(chances.round(6).tolist()),
        dict(zip(FACTORS, sigmoid(logits).round(4).tolist(), strict=True)),
        tuple(raises),
        timing_probabilities=tuple(timing_chances.round(6).tolist()),
    )
