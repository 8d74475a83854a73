"""From calibrated chances to a timing. It follows the level, and never changes it."""

from trident_core.decision.levels import Floats
from trident_core.domain.codebook import Level, Timing


def choose_timing(chances: Floats, level: Level, urgent_from: float) -> Timing:
    if chances[Timing.NOW] >= urgent_from:
        return Timing.NOW
    if level == Level.INDICATOR:
        return Timing.NONE
    present = chances[Timing.CURRENT] + chances[Timing.NOW]
    return Timing.PAST if chances[Timing.PAST] > present else Timing.CURRENT
