"""Whether a model is right as often as it is sure."""

from dataclasses import dataclass

import numpy as np

from trident_core.metrics.figures import Figure
from trident_core.metrics.tally import Scale, Tally

RELIABILITY_BINS = 10


@dataclass(frozen=True)
class Bin:
    """Posts whose likeliest answer had a chance between `low` and `high`."""

    low: float
    high: float
    confidence: float
    accuracy: float
    ids: list[str]


def reliability_bins(tally: Tally, scale: Scale) -> list[Bin]:
    usable = scale.shared & ~np.isnan(scale.probabilities[:, 0])
    chances = np.nan_to_num(scale.probabilities)
    confidence, right = chances.max(1), chances.argmax(1) == scale.judged_by
    places = np.minimum((confidence * RELIABILITY_BINS).astype(int), RELIABILITY_BINS - 1)
    return [
        Bin(
            place / RELIABILITY_BINS,
            (place + 1) / RELIABILITY_BINS,
            float(confidence[inside].mean()),
            float(right[inside].mean()),
            tally.where(inside),
        )
        for place in range(RELIABILITY_BINS)
        if (inside := usable & (places == place)).any()
    ]


def calibration_error(bins: list[Bin]) -> Figure:
    judged = sum(len(each.ids) for each in bins)
    gap = sum(len(each.ids) * abs(each.confidence - each.accuracy) for each in bins)
    return Figure(gap / judged, judged) if judged else Figure(None, 0, "no side has probabilities")
