"""Turns samples into the encoder inputs and targets of each kind of member."""

import random
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import BUILT_IN, FACTOR_INDEX, FACTORS, Level
from trident_core.inference.windows import (
    Window,
    Windower,
    definition_hint,
    level_hint,
    position_hint,
)
from trident_core.training.recipe import Fitting
from trident_core.training.sampling import Sample, Sentence


@dataclass(frozen=True)
class Example:
    """One unit of loss. Entailment members have a window for each hypothesis."""

    windows: list[Window]
    sample: Sample
    marked: NDArray[np.float32]
    sentences: list[tuple[slice, Sentence]]
    hypotheses: list[int] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.windows) * max(len(window.ids) for window in self.windows)


def shown_factors(sample: Sample) -> frozenset[str]:
    """The post's factors that the kept sentences can still show."""
    return sample.unlocated.union(*(sentence.factors or () for sentence in sample.sentences))


def build_example(
    sample: Sample, fitting: Fitting, windower: Windower, rng: random.Random
) -> Example | None:
    """None where the sample teaches this kind of member nothing."""
    hypotheses: list[int] = []
    marker = position_hint(sample.position) if fitting.position_marker else ""
    hints = [marker]
    if fitting.kind == "factor_entailment":
        if sample.factors is None:
            return None
        absent = [index for index, name in enumerate(FACTORS) if name not in sample.factors]
        hypotheses = sorted(FACTOR_INDEX[name] for name in shown_factors(sample))
        hypotheses += rng.sample(absent, min(fitting.negatives, len(absent)))
        hints = [definition_hint(BUILT_IN.factors[index]) for index in hypotheses]
    elif fitting.kind == "tagger":
        if sample.level in (None, Level.INDICATOR) or not sample.evidence_known:
            return None
        assert sample.level is not None
        hints = [level_hint(sample.level)]
    elif sample.level is None:
        return None
    elif fitting.kind == "level_entailment":
        hints = [f"{marker} {definition_hint(entry)}".strip() for entry in BUILT_IN.levels]

    tokens = windower.tokenize(" ".join(sentence.text for sentence in sample.sentences))
    if not tokens.ids or not hints:
        return None
    marked = np.zeros(len(tokens.ids), dtype=np.float32)
    ranges, start = [], 0
    for sentence in sample.sentences:
        ranges.append((tokens.within(start, start + len(sentence.text)), sentence))
        for first, last in sentence.evidence:
            marked[tokens.within(start + first, start + last)] = 1
        start += len(sentence.text) + 1

    # Of a long text, train on a window that holds the most evidence.
    choices = [windower.windows(tokens, hint) for hint in hints]
    held = [marked[w.first : w.last].sum() + rng.random() for w in choices[0]]
    windows = [choice[int(np.argmax(held))] for choice in choices]
    window = windows[0]
    shift = window.lead - window.first
    inside = [
        (slice(part.start + shift, part.stop + shift), sentence)
        for part, sentence in ranges
        if window.first <= part.start < part.stop <= window.last
    ]
    return Example(windows, sample, marked[window.first : window.last], inside, hypotheses)


def batch_by_length(
    examples: list[Example], tokens: int, rng: random.Random
) -> list[list[Example]]:
    """Batches of like length waste little on padding. Jitter keeps their members changing."""
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda e: len(e.windows[0].ids) * rng.uniform(0.92, 1.08)):
        if batches[-1] and sum(e.size for e in batches[-1]) + example.size > tokens:
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return [batch for batch in batches if batch]
