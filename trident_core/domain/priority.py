"""The one number that orders the queue, higher first: unscored, then urgent, then the rest.

With no timing it is the chance of Behavior or Attempt, so older bundles keep their order.
"""

from collections.abc import Sequence

from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Prediction

NOT_SCORED_PRIORITY = 30.0
WAITING_PRIORITY = -0.5
URGENT_STEP = 10.0  # every post whose timing is `now` stands above every other
NOW_WEIGHT = 10.0  # a one-in-ten chance of an emergency weighs as much as a certain plan
CURRENT_WEIGHT = 0.2
PAST_DISCOUNT = 0.85  # an old attempt comes after present thoughts, and before Indicator
# Where the chances of a severe level are nearly equal, Ideation comes before Indicator.
TIE_BREAK = 0.03
_OF_LEVEL = {Level.INDICATOR: 0.0, Level.IDEATION: 0.1, Level.BEHAVIOR: 0.8, Level.ATTEMPT: 0.81}


def _timing_chances(timing: Timing | None, chances: Sequence[float] = ()) -> Sequence[float]:
    return chances or [float(each is timing) for each in Timing]


def soonness(timing: Timing | None, chances: Sequence[float] = ()) -> float:
    """What timing adds to a priority. A timing with no chances, as a person gives, is certain."""
    chances = _timing_chances(timing, chances)
    return (
        URGENT_STEP * (timing is Timing.NOW)
        + NOW_WEIGHT * chances[Timing.NOW]
        + CURRENT_WEIGHT * chances[Timing.CURRENT]
    )


def _combined(severity: float, timing: Timing | None, chances: Sequence[float] = ()) -> float:
    past = _timing_chances(timing, chances)[Timing.PAST]
    return severity * (1 - PAST_DISCOUNT * past) + soonness(timing, chances)


def priority_of_labels(level: Level, timing: Timing | None) -> float:
    return _combined(_OF_LEVEL[level], timing)


def priority_of(prediction: Prediction) -> float:
    level, chances = prediction.labels.level, prediction.probabilities
    if level is None:
        return NOT_SCORED_PRIORITY
    severity = _OF_LEVEL[level]
    if chances:
        likely = sum(chances[Level.BEHAVIOR :]) + TIE_BREAK * (1 - chances[Level.INDICATOR])
        # A rule or the router raises the level and leaves the chances as they were.
        overruled = any(step.overrules_chances for step in prediction.raises)
        severity = max(likely, severity) if overruled else likely
    return round(_combined(severity, prediction.labels.timing, prediction.timing_probabilities), 8)
