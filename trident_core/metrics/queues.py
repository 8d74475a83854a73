"""Which posts an annotation lead should look at first."""

import numpy as np

from trident_core.domain.codebook import Level
from trident_core.metrics.tally import Answer, Answers, Tally

CONFIDENT = 0.85


def _own_labels_differ(first: Answer, second: Answer) -> bool:
    scales = (second.labels.scales.get(name, v) != v for name, v in first.labels.scales.items())
    known = first.knows & second.knows
    return any(scales) or any(
        {first.has(name), second.has(name)} == {True, False} for name in known
    )


def disagreements(tally: Tally) -> list[str]:
    """A disputed emergency, or severe against Indicator, first; then wider gaps; then the rest."""
    level, timing = tally.level, tally.timing
    high, low = np.maximum(level.reference, level.other), np.minimum(level.reference, level.other)
    gap = np.where(level.shared, high - low, 0)
    missed = level.shared & (high >= Level.BEHAVIOR) & (low == Level.INDICATOR)
    missed |= tally.now_disputed
    rest = (tally.factors[0] ^ tally.factors[1]).sum(1) + np.nan_to_num(1 - tally.evidence)
    rest += timing.shared & (timing.reference != timing.other)
    rest += np.array([_own_labels_differ(a, b) for a, b in zip(*tally.sides, strict=True)], bool)
    order = np.lexsort((-rest, -high * (gap > 0), -gap, ~missed))
    return [tally.ids[row] for row in order if gap[row] or rest[row]]


def differing_layers(tally: Tally, post: str) -> list[str]:
    row, level, timing = tally.ids.index(post), tally.level, tally.timing
    layers = {
        "level": level.shared[row] and level.reference[row] != level.other[row],
        "timing": timing.shared[row] and timing.reference[row] != timing.other[row],
        "evidence": tally.evidence[row] < 1,
        "factors": (tally.factors[0][row] ^ tally.factors[1][row]).any(),
        "your own labels": _own_labels_differ(tally.sides[0][row], tally.sides[1][row]),
    }
    return [name for name, differs in layers.items() if differs]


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
