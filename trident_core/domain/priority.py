"""The one number that orders the queue, higher first: unscored, then urgent, then the rest.

With no timing it is the chance of Behavior or Attempt, so older bundles keep their order.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
# A level with no chances behind it, as a person gives.
SEVERITY = {Level.INDICATOR: 0.0, Level.IDEATION: 0.1, Level.BEHAVIOR: 0.8, Level.ATTEMPT: 0.81}


class TimingTerms(NamedTuple):
    """What timing does to a priority: the share of the severity that counts, and what it adds."""

    presence: float
    soonness: float


def timing_terms(timing: Timing | None, chances: Sequence[float] = ()) -> TimingTerms:
    """A timing with no chances, as a person gives, is certain. No timing changes nothing."""
    chances = chances or [float(each is timing) for each in Timing]
    return TimingTerms(
        1 - PAST_DISCOUNT * chances[Timing.PAST],
        URGENT_STEP * (timing is Timing.NOW)
        + NOW_WEIGHT * chances[Timing.NOW]
        + CURRENT_WEIGHT * chances[Timing.CURRENT],
    )


def severity_of(prediction: Prediction) -> float:
    level, chances = prediction.labels.level, prediction.probabilities
    if level is None:
        return NOT_SCORED_PRIORITY
    if not chances:
        return SEVERITY[level]
    likely = sum(chances[Level.BEHAVIOR :]) + TIE_BREAK * (1 - chances[Level.INDICATOR])
    # A rule or the router raises the level and leaves the chances as they were.
    overruled = any(step.overrules_chances for step in prediction.raises)
    return max(likely, SEVERITY[level]) if overruled else likely


def combine(severity: Any, presence: Any, soonness: Any) -> Any:
    """For numbers, or arrays of them."""
    return severity * presence + soonness


def priority_of(prediction: Prediction) -> float:
    terms = timing_terms(prediction.labels.timing, prediction.timing_probabilities)
    return round(float(combine(severity_of(prediction), *terms)), 8)
