"""From members' scores to an answer, in the paper's order. Scoring and evaluation share it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trident_core.decision.evidence import choose_evidence
from trident_core.decision.factors import pooled
from trident_core.decision.levels import Floats, blend, calibrated, cheapest_level, sigmoid
from trident_core.decision.orientation import ORIENTATION, names_distress_over_identity
from trident_core.decision.policy import Policy
from trident_core.decision.rules import apply_rules
from trident_core.domain.codebook import FACTORS, Level
from trident_core.domain.labels import Labels, Prediction, Raise

CAUTION = "caution"
ROUTER = "router"


@dataclass(frozen=True)
class Readings:
    """What the members made of one post. Taggers and router run only when they are asked."""

    levels: Mapping[str, Floats]
    factors: Mapping[str, Floats]
    word_scores: Callable[[str, Level], Sequence[Floats]]
    says_attempt: Callable[[], bool] | None = None


def decide(text: str, readings: Readings, policy: Policy) -> Prediction:
    blended = blend(readings.levels, policy.level_weights)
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
    return Prediction(
        Labels(level, tuple(spans), tuple(name for name, logit, cut in cuts if logit >= cut)),
        tuple(chances.round(6).tolist()),
        dict(zip(FACTORS, sigmoid(logits).round(4).tolist(), strict=True)),
        tuple(raises),
    )
