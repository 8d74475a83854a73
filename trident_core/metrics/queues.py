"""Which posts an annotation lead should look at first."""

import numpy as np

from trident_core.domain.codebook import Level
from trident_core.metrics.tally import Answers, Tally

CONFIDENT = 0.85


def disagreements(tally: Tally) -> list[str]:
    """Severe against Indicator first, then wider gaps in level, then factors and phrases."""
    first, second = tally.levels
    high, low = np.maximum(first, second), np.minimum(first, second)
    gap = np.where(tally.has_level, high - low, 0)
    missed = tally.has_level & (high >= Level.BEHAVIOR) & (low == Level.INDICATOR)
    rest = (tally.factors[0] ^ tally.factors[1]).sum(1) + np.nan_to_num(1 - tally.evidence)
    order = np.lexsort((-rest, -high * (gap > 0), -gap, ~missed))
    return [tally.ids[row] for row in order if gap[row] or rest[row]]


def likely_mistakes(tally: Tally) -> list[str]:
    """Posts on which the model is confident and the other side differs, surest first."""
    chances = np.nan_to_num(tally.probabilities)
    confidence = chances.max(1)
    differs = tally.has_level & (chances.argmax(1) != tally.judged_by) & (confidence >= CONFIDENT)
    return [tally.ids[row] for row in np.argsort(-confidence, kind="stable") if differs[row]]


def least_sure(model: Answers, labelled: set[str]) -> list[str]:
    """The model's closest calls, those without a label first."""
    margins = {
        post: float(np.diff(sorted(answer.probabilities))[-1])
        for post, answer in model.items()
        if answer.probabilities
    }
    return sorted(margins, key=lambda post: (post in labelled, margins[post]))
