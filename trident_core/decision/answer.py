"""From members' scores to an answer, in the paper's order. Scoring and evaluation share it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trident_core.decision.evidence import choose_evidence
from trident_core.decision.factors import pooled
from trident_core.decision.heads import Features, Head, Layer
from trident_core.decision.levels import Floats, blend, calibrated, cheapest_level, sigmoid
from trident_core.decision.orientation import ORIENTATION, names_distress_over_identity
from trident_core.decision.policy import Policy
from trident_core.decision.rules import apply_rules
from trident_core.decision.timing import choose_timing
from trident_core.domain.codebook import FACTORS, Level, Timing
from trident_core.domain.labels import CAUTION, Labels, Prediction, Raise

ROUTER = "router"
_NOTHING = np.empty(0)


@dataclass(frozen=True)
class RawScores:
    """What the members made of one post. Taggers and router run only when they are asked."""

    levels: Mapping[str, Floats]
    factors: Mapping[str, Floats]
    word_scores: Callable[[str, Level], Sequence[Floats]]
    says_attempt: Callable[[], bool] | None = None
    timings: Mapping[str, Floats] = field(default_factory=dict)
    vectors: tuple[Floats, Floats] = (_NOTHING, _NOTHING)  # as written, and neutral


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


def features_of(text: str, scores: RawScores, policy: Policy) -> Features:
    level, timing = blends(scores.levels, scores.timings, policy)
    if timing is not None:
        timing = calibrated(timing, policy.timing_temperature, policy.timing_bias)
    logits = pooled(scores.factors, policy.pool)
    if policy.orientation_needs_distress and not names_distress_over_identity(text):
        logits = np.where(np.arange(len(FACTORS)) == ORIENTATION, -np.inf, logits)
    levels = calibrated(level, policy.temperature, policy.level_bias)
    return Features(levels, _NOTHING if timing is None else timing, logits, *scores.vectors)


def choose(features: Features, policy: Policy, heads: Sequence[Head] = ()) -> Prediction:
    """Every label but the evidence, before any rule. A site's heads correct the frozen model."""
    chances, timing_chances = features.levels, features.timings
    logits = dict(zip(FACTORS, features.factors, strict=True))
    cuts = dict(zip(FACTORS, policy.thresholds, strict=True))
    scales = {}
    for head in heads:
        match head.layer:
            case Layer.LEVEL:
                chances = head.chances(features, lambda each: cheapest_level(each, policy))
            case Layer.TIMING:
                timing_chances = head.chances(
                    features, lambda each: choose_timing(each, Level.IDEATION, policy.urgent_from)
                )
            case Layer.FACTORS:
                if logits.get(head.name) != -np.inf:  # ruled out
                    logits[head.name], cuts[head.name] = head.logits(features)[0], head.cut
            case Layer.SCALES:
                scales[head.name] = head.values[head.logits(features).argmax()]

    level, timing = cheapest_level(chances, policy), None
    if timing_chances.size:
        timing = choose_timing(timing_chances, level, policy.urgent_from)
    factors = tuple(name for name, logit in logits.items() if logit >= cuts[name])
    return Prediction(
        Labels(level, None, factors, timing=timing, scales=scales),
        tuple(chances.round(6).tolist()),
        dict(zip(logits, sigmoid(np.array([*logits.values()])).round(4).tolist(), strict=True)),
        (Raise(CAUTION, level),) if level > chances.argmax() else (),
        timing_probabilities=tuple(timing_chances.round(6).tolist()),
    )


def decide(text: str, scores: RawScores, policy: Policy, heads: Sequence[Head] = ()) -> Prediction:
    chosen = choose(features_of(text, scores, policy), policy, heads)
    level, raises = chosen.labels.level, list(chosen.raises)
    assert level is not None

    spans = []
    if level > Level.INDICATOR or not policy.empty_for_indicator:
        asked = max(level, Level.IDEATION)
        panel = [each for name in policy.taggers for each in scores.word_scores(name, asked)]
        spans = choose_evidence(text, panel, policy)

    if level > Level.INDICATOR:
        raises += apply_rules(text, spans, level, policy.rules)
        level = raises[-1].level if raises else level
        if level < Level.ATTEMPT and scores.says_attempt and scores.says_attempt():
            level = Level.ATTEMPT
            raises.append(Raise(ROUTER, level))

    labels = replace(chosen.labels, level=level, evidence=tuple(spans))
    return replace(chosen, labels=labels, raises=tuple(raises))
