"""Why a post stands where it does in the queue, and which calm ones deserve a second look."""

from dataclasses import dataclass
from enum import StrEnum

from trident_core.domain.case import Case
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Prediction

CLOSE_CALL_MARGIN = 0.2
NOTABLE_EMERGENCY = 0.03


class Sensitivity(StrEnum):
    LOW = "low"
    BALANCED = "balanced"
    HIGH = "high"

    @property
    def threshold(self) -> float:
        """An Indicator post gets a second look from this chance of being higher.

        These are fixed, not fitted; each bundle measures what they give.
        """
        return {"low": 0.3, "balanced": 0.12, "high": 0.05}[self]


@dataclass(frozen=True)
class SiteSensitivity:
    """A threshold that caught this percentage of a site's own severe posts when it was set."""

    threshold: float
    catches: int

    def __str__(self) -> str:
        return f"to catch {self.catches}%"


AnySensitivity = Sensitivity | SiteSensitivity


def percent(chance: float) -> str:
    """Never 0% or 100%: the model is not that sure of anything."""
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"


def needs_second_look(prediction: Prediction, sensitivity: AnySensitivity) -> bool:
    chances = prediction.probabilities
    if prediction.labels.level != Level.INDICATOR or not chances:
        return False
    return 1 - chances[Level.INDICATOR] >= sensitivity.threshold


def close_call(prediction: Prediction) -> Level | None:
    """The other level that the model nearly gave."""
    level, chances = prediction.labels.level, prediction.probabilities
    if level is None or not chances:
        return None
    rival = max((other for other in Level if other != level), key=chances.__getitem__)
    return rival if abs(chances[level] - chances[rival]) < CLOSE_CALL_MARGIN else None


def _suggestion(prediction: Prediction, level: Level) -> str:
    timing, chances = prediction.labels.timing, prediction.timing_probabilities
    emergency = f"{percent(chances[Timing.NOW])} chance of an emergency" if chances else ""
    if timing is Timing.NOW:
        reason = f": a {emergency}" if emergency else ""
        return f"Urgent{reason}. The model suggests {level.label}."
    if chances and chances[Timing.NOW] >= NOTABLE_EMERGENCY:
        return f"The model suggests {level.label}, moved up by a {emergency}."
    if timing is Timing.PAST:
        return f"The model suggests {level.label}, in the past, so present risk comes first."
    return f"The model suggests {level.label}."


def explain(prediction: Prediction | None, sensitivity: AnySensitivity, quote: bool = True) -> str:
    """In words, where the model's answer alone puts a post."""
    if prediction is None:
        return "Not scored yet. You can read and decide without the model."
    level, severe = prediction.labels.level, prediction.severe_chance
    if level is None:
        return f"Not scored, so it needs a person. {prediction.error or ''}".strip()
    parts = [_suggestion(prediction, level)]
    if severe is not None:
        parts.append(f"Its chance of Behavior or Attempt is {percent(severe)}.")
    if needs_second_look(prediction, sensitivity):
        parts.append(
            f"Second look: a {percent(1 - prediction.probabilities[0])} chance of a higher level."
        )
    elif (rival := close_call(prediction)) is not None:
        parts.append(f"A close call with {rival.label}.")
    for step in prediction.raises:
        if not step.overrules_chances:
            parts.append("Indicator is likelier, but missing a severe post costs more.")
        else:
            words = f" on “{' '.join(step.words.text.split())}”" if step.words and quote else ""
            parts.append(
                f"Raised to {step.level.label} by the {step.stage.replace(':', ' for')}{words}."
            )
    if prediction.stand_in:
        parts.append("This is the earlier model's answer, until the post is scored again.")
    if level == Level.INDICATOR:
        parts.append("Indicator does not mean safe.")
    return " ".join(parts)


def explain_case(case: Case, sensitivity: AnySensitivity, quote: bool = True) -> str:
    """A person's level and timing count in place of the model's, and a draft can only lift."""
    decided, shown, parts = case.standing.labels, case.labels, []
    if not decided.assessed and not case.raised.assessed:
        return explain(case.prediction, sensitivity, quote)
    if case.raised.assessed:
        parts.append(f"Moved up as {case.raised.summary}, which is not confirmed.")
    if shown.timing is Timing.NOW:
        by = "the model suggests" if decided.timing is None else "a person gave"
        parts.append(f"Urgent: {by} the timing now.")
    if decided.assessed:
        parts.append(f"A person's {decided.summary} sets its place in the queue.")
    if case.suggested.level is not None:
        parts.append(f"The model suggests {case.suggested.summary}.")
    if shown.level is Level.INDICATOR:
        parts.append("Indicator does not mean safe.")
    return " ".join(parts)
