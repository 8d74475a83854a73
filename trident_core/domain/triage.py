"""What a clinician needs beyond a label: whom to look at first, and what was done."""

from dataclasses import dataclass, field
from datetime import datetime

from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Prediction

# An Indicator post gets a second look from this chance of being higher. The cuts are fixed,
# not fitted; each bundle measures what they give.
SENSITIVITIES = {"low": 0.3, "balanced": 0.12, "high": 0.05}
DEFAULT_SENSITIVITY = "balanced"
CLOSE_CALL_MARGIN = 0.2
NOTABLE_EMERGENCY = 0.03
ACTIONS = ("no action", "monitor", "second opinion", "escalated", "resolved")
OPEN_ACTIONS = ("monitor", "second opinion", "escalated")


@dataclass(frozen=True, slots=True)
class Action:
    post_id: str
    kind: str
    by: str
    time: datetime
    owner: str = ""
    due: datetime | None = None
    note: str = field(default="", repr=False)

    @property
    def is_open(self) -> bool:
        return self.kind in OPEN_ACTIONS

    def overdue(self, at: datetime) -> bool:
        return self.is_open and self.due is not None and self.due < at


def percent(chance: float) -> str:
    """Never 0% or 100%: the model is not that sure of anything."""
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"


def needs_second_look(prediction: Prediction, cut: float) -> bool:
    chances = prediction.probabilities
    return prediction.labels.level == Level.INDICATOR and bool(chances) and 1 - chances[0] >= cut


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
        return f"Urgent, so it is near the top{reason}. The model suggests {level.label}."
    if chances and chances[Timing.NOW] >= NOTABLE_EMERGENCY:
        return f"The model suggests {level.label}, moved up by a {emergency}."
    if timing is Timing.PAST:
        return f"The model suggests {level.label}, in the past, so present risk comes first."
    return f"The model suggests {level.label}."


def explain(prediction: Prediction | None, cut: float, quote: bool = True) -> str:
    """In words, why a post stands where it does in the queue."""
    if prediction is None:
        return "Not scored yet. You can read and decide without the model."
    level, severe = prediction.labels.level, prediction.severe_chance
    if level is None:
        return f"Not scored, so it needs a person. {prediction.error or ''}".strip()
    parts = [_suggestion(prediction, level)]
    if severe is not None:
        parts.append(f"Its chance of Behavior or Attempt is {percent(severe)}.")
    if needs_second_look(prediction, cut):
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
    if level == Level.INDICATOR:
        parts.append("Indicator does not mean safe.")
    return " ".join(parts)
