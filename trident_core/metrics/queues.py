"""Which posts an annotation lead should look at first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import Level
from trident_core.metrics.tally import Answer, Answers, Tally

CONFIDENT = 0.85


def _own_labels_differ(first: Answer, second: Answer) -> bool:
    scales = (second.labels.scales.get(name, v) != v for name, v in first.labels.scales.items())
    known = first.knows & second.knows
    return any(scales) or any(
        {first.has(name), second.has(name)} == {True, False} for name in known
    )


def differences(tally: Tally) -> dict[str, NDArray[Any]]:
    """How far the two sides are apart on each post, by layer."""
    level, timing = tally.level, tally.timing
    own = [_own_labels_differ(*pair) for pair in zip(*tally.sides, strict=True)]
    return {
        "level": level.shared * np.abs(level.reference - level.other),
        "timing": timing.shared & (timing.reference != timing.other),
        "evidence": np.nan_to_num(1 - tally.evidence),
        "factors": (tally.factors[0] ^ tally.factors[1]).sum(1),
        "your own labels": np.array(own, float),
    }


def disagreements(tally: Tally) -> list[str]:
    """A disputed emergency, or severe against Indicator, first; then wider gaps; then the rest."""
    level, apart = tally.level, differences(tally)
    high, low = np.maximum(level.reference, level.other), np.minimum(level.reference, level.other)
    gap, rest = apart.pop("level"), np.sum(list(apart.values()), axis=0)
    missed = level.shared & (high >= Level.BEHAVIOR) & (low == Level.INDICATOR)
    missed |= tally.now_disputed
    order = np.lexsort((-rest, -high * (gap > 0), -gap, ~missed))
    return [tally.ids[row] for row in order if gap[row] or rest[row]]


def likely_mistakes(tally: Tally) -> list[str]:
    """Posts on which the model is confident and the other side differs, surest first."""
    chances = np.nan_to_num(tally.level.probabilities)
    confidence = chances.max(1)
    differs = tally.level.shared & (chances.argmax(1) != tally.level.judged_by)
    differs &= confidence >= CONFIDENT
    return [tally.ids[row] for row in np.argsort(-confidence, kind="stable") if differs[row]]


def least_sure(model: Answers, labelled: set[str]) -> list[str]:
    """The model's closest calls, those without a label first."""
    margins = {
        post: float(np.diff(sorted(answer.probabilities))[-1])
        for post, answer in model.items()
        if answer.probabilities
    }
    return sorted(margins, key=lambda post: (post in labelled, margins[post]))
