"""How two sources' timings compare. Timing is outside the composite."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import Timing
from trident_core.metrics.figures import Figure, share
from trident_core.metrics.reliability import calibration_error, reliability_bins
from trident_core.metrics.tally import Tally, weighted_f1


@dataclass(frozen=True)
class TimingSummary:
    """`missed` is the share of the reference's `now` posts that the other side gave as less."""

    f1: Figure
    missed: Figure
    calibration_error: Figure
    confusion: NDArray[np.int64]

    def to_json(self) -> dict[str, Any]:
        return {
            "posts": self.f1.posts,
            "now_missed": self.missed.value,
            "calibration_error": self.calibration_error.value,
            "names": [timing.label for timing in Timing],
            "confusion": self.confusion.tolist(),
        }


def summarise_timing(tally: Tally) -> TimingSummary:
    layer = tally.timing
    confusion = np.zeros((len(Timing), len(Timing)), dtype=np.int64)
    np.add.at(confusion, (layer.reference[layer.shared], layer.other[layer.shared]), 1)
    posts, urgent = int(confusion.sum()), confusion[Timing.NOW]
    return TimingSummary(
        Figure(float(weighted_f1(confusion.astype(float))), posts)
        if posts
        else Figure(None, 0, "no post has a timing from both sides"),
        share(int(urgent[: Timing.NOW].sum()), int(urgent.sum()), "the reference never gives now"),
        calibration_error(reliability_bins(tally, layer)),
        confusion,
    )
