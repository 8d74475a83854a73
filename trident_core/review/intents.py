"""What a reviewer can ask for. A widget emits one of these, and the session does the rest."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import ClassVar

from trident_core.domain.codebook import Level, Timing, timing_to_fit
from trident_core.domain.followups import ActionKind, Outcome
from trident_core.domain.labels import Labels, Span


class LabelIntent:
    """A change to the `layers` of some labels. The editor of a ruling applies these too."""

    layers: ClassVar[tuple[str, ...]]

    def apply(self, labels: Labels) -> Labels:
        raise NotImplementedError


@dataclass(frozen=True)
class SetLevel(LabelIntent):
    layers = ("level",)
    level: Level

    def apply(self, labels: Labels) -> Labels:
        return replace(labels, level=self.level, timing=timing_to_fit(self.level, labels.timing))


@dataclass(frozen=True)
class SetTiming(LabelIntent):
    layers = ("timing",)
    timing: Timing

    def apply(self, labels: Labels) -> Labels:
        return replace(labels, timing=self.timing)


@dataclass(frozen=True)
class SetScale(LabelIntent):
    """With no value, the scale is not assessed."""

    layers = ("scales",)
    name: str
    value: str | None

    def apply(self, labels: Labels) -> Labels:
        scales = {**labels.scales, self.name: self.value}
        return replace(labels, scales={name: v for name, v in scales.items() if v is not None})


@dataclass(frozen=True)
class AddEvidence(LabelIntent):
    layers = ("evidence",)
    span: Span

    def apply(self, labels: Labels) -> Labels:
        return replace(labels, evidence=_with_span(labels.evidence or (), self.span))


@dataclass(frozen=True)
class RemoveEvidence(LabelIntent):
    layers = ("evidence",)
    spans: tuple[Span, ...]

    def apply(self, labels: Labels) -> Labels:
        kept = (span for span in labels.evidence or () if span not in self.spans)
        return replace(labels, evidence=tuple(kept))


@dataclass(frozen=True)
class AddFactor(LabelIntent):
    """For a factor that the post has already, this adds its sentences."""

    layers = ("factors", "factor_evidence")
    name: str
    sentences: tuple[Span, ...] = ()

    def apply(self, labels: Labels) -> Labels:
        shown = labels.factor_evidence.get(self.name, ())
        for sentence in self.sentences:
            shown = _with_span(shown, sentence)
        return replace(
            labels,
            factors=(*(labels.factors or ()), self.name),
            factor_evidence={**labels.factor_evidence, self.name: shown},
        )


@dataclass(frozen=True)
class RemoveFactor(LabelIntent):
    layers = ("factors", "factor_evidence")
    name: str

    def apply(self, labels: Labels) -> Labels:
        return replace(labels, factors=tuple(n for n in labels.factors or () if n != self.name))


def _with_span(spans: tuple[Span, ...], new: Span) -> tuple[Span, ...]:
    return (*(old for old in spans if not old.overlaps(new.start, new.end)), new)


@dataclass(frozen=True)
class WriteNote:
    text: str = field(repr=False)


@dataclass(frozen=True)
class MarkUnsure:
    unsure: bool


@dataclass(frozen=True)
class Skip:
    pass


@dataclass(frozen=True)
class Confirm:
    """Without `may_lower`, lowering what someone decided or raised is refused with a question."""

    may_lower: bool = False


@dataclass(frozen=True)
class RecordAction:
    kind: ActionKind
    owner: str = ""
    due: datetime | None = None
    note: str = field(default="", repr=False)
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Adjudicate:
    labels: Labels
    reason: str = field(repr=False)
    may_lower: bool = False


LabelWork = LabelIntent | WriteNote | MarkUnsure | Skip | Confirm | Adjudicate
Intent = LabelWork | RecordAction
