"""What a model, a gold file or a person says about one post."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trident_core.domain.codebook import FACTOR_INDEX, Level, Timing

_LEVELS = tuple(Level)
CAUTION = "caution"
FAILURE = "The model failed on this post"
_NOTHING_TO_READ = ("The post is empty", "The post was removed")


@dataclass(frozen=True, slots=True)
class Span:
    """A phrase and its place in code points. A phrase not found in the post has no place."""

    text: str
    start: int = -1
    end: int = -1

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Span":
        return cls(text[start:end], start, end)

    @property
    def placed(self) -> bool:
        return self.start >= 0

    def overlaps(self, start: int, end: int) -> bool:
        return self.placed and self.start < end and start < self.end

    def to_json(self) -> dict[str, Any]:
        if not self.placed:
            return {"start": None, "end": None, "text": self.text}
        return {"start": self.start, "end": self.end, "text": self.text}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Span":
        if data["start"] is None:
            return cls(data["text"])
        return cls(data["text"], data["start"], data["end"])


def _factor_order(name: str) -> tuple[int, str]:
    return FACTOR_INDEX.get(name, len(FACTOR_INDEX)), name


def _in_order(spans: tuple[Span, ...]) -> tuple[Span, ...]:
    if len(spans) == 1:
        return spans
    return tuple(sorted(set(spans), key=lambda s: (not s.placed, s.start, s.end, s.text)))


@dataclass(frozen=True, slots=True)
class Labels:
    """`None` means not assessed; an empty tuple, none. `scales` has a site's assessed scales."""

    level: Level | None = None
    evidence: tuple[Span, ...] | None = None
    factors: tuple[str, ...] | None = None
    factor_evidence: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    timing: Timing | None = None
    scales: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # One spelling for equal labels, so that == compares meaning.
        if self.evidence:
            object.__setattr__(self, "evidence", _in_order(self.evidence))
        if self.factors:
            ordered = tuple(sorted(set(self.factors), key=_factor_order))
            object.__setattr__(self, "factors", ordered)
        if self.factor_evidence:
            shown = self.factor_evidence
            kept = {name: _in_order(shown[name]) for name in self.factors or () if shown.get(name)}
            object.__setattr__(self, "factor_evidence", kept)

    @property
    def assessed(self) -> bool:
        return bool(self.scales) or any(layer is not None for layer in self._layers)

    @property
    def urgent(self) -> bool:
        return self.timing is Timing.NOW

    @property
    def severe(self) -> bool:
        """Behavior or Attempt, unless it is only a history."""
        return self.level is not None and self.level.severe and self.timing is not Timing.PAST

    @property
    def summary(self) -> str:
        """Level and timing in a few words, such as "Attempt (past)"."""
        timing = self.timing.label if self.timing else ""
        if self.level is None:
            return f"timing {timing}" if timing else "no level"
        return f"{self.level.label} ({timing})" if timing else self.level.label

    @property
    def _layers(self) -> tuple[object, ...]:
        return self.level, self.timing, self.evidence, self.factors

    def agrees_with(self, other: "Labels") -> bool:
        """Equal in every layer that both assessed; the sentences behind factors may differ."""
        pairs = zip(self._layers, other._layers, strict=True)
        return all(mine == theirs or None in (mine, theirs) for mine, theirs in pairs) and all(
            other.scales.get(name, value) == value for name, value in self.scales.items()
        )

    def over(self, under: "Labels") -> "Labels":
        """These layers, and those of `under` wherever these were not assessed."""
        factors = under if self.factors is None else self
        return Labels(
            under.level if self.level is None else self.level,
            under.evidence if self.evidence is None else self.evidence,
            factors.factors,
            factors.factor_evidence,
            under.timing if self.timing is None else self.timing,
            {**under.scales, **self.scales},
        )

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {}
        if self.level is not None:
            data["level"] = self.level.label
        if self.timing is not None:
            data["timing"] = self.timing.label
        if self.evidence is not None:
            data["evidence"] = [span.to_json() for span in self.evidence]
        if self.factors is not None:
            data["factors"] = list(self.factors)
        if self.factor_evidence:
            data["factor_evidence"] = {
                name: [span.to_json() for span in spans]
                for name, spans in self.factor_evidence.items()
            }
        if self.scales:
            data["scales"] = dict(sorted(self.scales.items()))
        return data

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Labels":
        """The inverse of `to_json`. Users' files go through `exchange`, which checks them."""
        return cls(
            Level[data["level"].upper()] if "level" in data else None,
            tuple(map(Span.from_json, data["evidence"])) if "evidence" in data else None,
            tuple(data["factors"]) if "factors" in data else None,
            {
                name: tuple(map(Span.from_json, spans))
                for name, spans in data.get("factor_evidence", {}).items()
            },
            Timing[data["timing"].upper()] if "timing" in data else None,
            data.get("scales", {}),
        )


@dataclass(frozen=True, slots=True)
class Raise:
    """A stage after the blend that raised the level, and the words that it read."""

    stage: str
    level: Level
    words: Span | None = None

    @property
    def overrules_chances(self) -> bool:
        return self.stage != CAUTION

    def to_json(self) -> dict[str, Any]:
        words = self.words.to_json() if self.words else None
        return {"stage": self.stage, "level": self.level.label, "words": words}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Raise":
        words = Span.from_json(data["words"]) if data["words"] else None
        return cls(data["stage"], Level[data["level"].upper()], words)


@dataclass(frozen=True, slots=True)
class Prediction:
    """A model's answer. A post that was not scored has an `error` and no level."""

    labels: Labels = field(default_factory=Labels)
    probabilities: tuple[float, ...] = ()
    factor_scores: Mapping[str, float] = field(default_factory=dict)
    raises: tuple[Raise, ...] = ()
    error: str | None = None
    timing_probabilities: tuple[float, ...] = ()
    stand_in: str = ""  # the earlier model that gave it, if it shows in place of the present one's

    @property
    def failed(self) -> bool:
        """The fault lay with the machine and not the post, so another try may work."""
        return self.error is not None and self.error.startswith(FAILURE)

    @property
    def own_factors(self) -> frozenset[str]:
        """The site's factors that this model knows: it scores each, present or not."""
        return frozenset(self.factor_scores.keys() - FACTOR_INDEX.keys())

    @property
    def own_labels(self) -> frozenset[str]:
        return self.own_factors.union(self.labels.scales)

    @property
    def textless(self) -> bool:
        """There is nothing for a person to read either."""
        return self.error is not None and self.error.startswith(_NOTHING_TO_READ)

    @property
    def severe_chance(self) -> float | None:
        """The calibrated chance of Behavior or Attempt."""
        return sum(self.probabilities[Level.BEHAVIOR :]) if self.probabilities else None

    def to_json(self) -> dict[str, Any]:
        if self.error is not None:
            return {"error": self.error}
        data = self.labels.to_json()
        if self.probabilities:
            data["probabilities"] = {level.label: self.probabilities[level] for level in _LEVELS}
        if self.timing_probabilities:
            data["timing_probabilities"] = {
                timing.label: self.timing_probabilities[timing] for timing in reversed(Timing)
            }
        if self.factor_scores:
            data["factor_scores"] = dict(self.factor_scores)
        if self.raises:
            data["raised_by"] = [step.to_json() for step in self.raises]
        return data

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Prediction":
        chances, timings = data.get("probabilities"), data.get("timing_probabilities")
        return cls(
            Labels.from_json(data),
            tuple(chances[level.label] for level in _LEVELS) if chances else (),
            data.get("factor_scores", {}),
            tuple(map(Raise.from_json, data.get("raised_by", ()))),
            data.get("error"),
            tuple(timings[timing.label] for timing in Timing) if timings else (),
        )
