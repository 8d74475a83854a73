"""Turns samples into the encoder inputs and targets of each kind of member."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trident_core.domain.codebook import BUILT_IN, FACTOR_INDEX, FACTORS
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
    """One unit of loss: a post, or a post and one factor's definition.

    It is one window, except that the four levels' definitions compete and so stay together.
    """

    windows: list[Window]
    sample: Sample
    factor: int = 0
    marked: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    sentences: Sequence[tuple[slice, Sentence]] = ()

    @property
    def size(self) -> int:
        return len(self.windows) * max(len(window.ids) for window in self.windows)


def shown_factors(sample: Sample) -> frozenset[str]:
    """The post's factors that the kept sentences can still show."""
    return sample.unlocated.union(*(sentence.factors or () for sentence in sample.sentences))


def build_examples(
    sample: Sample, fitting: Fitting, windower: Windower, rng: random.Random
) -> list[Example]:
    """None at all where the sample teaches this kind of member nothing."""
    tokens = windower.tokenize(" ".join(sentence.text for sentence in sample.sentences))
    if not tokens.ids:
        return []
    marked = np.zeros(len(tokens.ids), dtype=np.float32)
    ranges, start = [], 0
    for sentence in sample.sentences:
        ranges.append((tokens.within(start, start + len(sentence.text)), sentence))
        for first, last in sentence.evidence:
            marked[tokens.within(start + first, start + last)] = 1
        start += len(sentence.text) + 1

    if fitting.kind == "factor_entailment":
        examples = []
        for factor in _drawn_factors(sample, fitting, rng):
            showing = np.zeros_like(marked)
            for part, sentence in ranges:
                showing[part] = FACTORS[factor] in (sentence.factors or ())
            choices = windower.windows(tokens, definition_hint(BUILT_IN.factors[factor]))
            examples.append(Example([choices[_fullest(choices, showing, rng)]], sample, factor))
        return examples

    by_hint = [windower.windows(tokens, hint) for hint in _hints(sample, fitting)]
    if not by_hint:
        return []
    chosen = _fullest(by_hint[0], marked, rng)
    windows = [choices[chosen] for choices in by_hint]
    window = windows[0]
    shift = window.lead - window.first
    inside = [
        (slice(part.start + shift, part.stop + shift), sentence)
        for part, sentence in ranges
        if window.first <= part.start < part.stop <= window.last
    ]
    return [Example(windows, sample, marked=marked[window.first : window.last], sentences=inside)]


def _drawn_factors(sample: Sample, fitting: Fitting, rng: random.Random) -> list[int]:
    if sample.factors is None:
        return []
    absent = [index for index, name in enumerate(FACTORS) if name not in sample.factors]
    present = sorted(FACTOR_INDEX[name] for name in shown_factors(sample))
    return present + rng.sample(absent, min(fitting.negatives, len(absent)))


def _hints(sample: Sample, fitting: Fitting) -> list[str]:
    if sample.level is None:
        return []
    if fitting.kind == "tagger":
        return [level_hint(sample.level)] if sample.level and sample.evidence_known else []
    marker = position_hint(sample.position) if fitting.position_marker else ""
    if fitting.kind == "level_entailment":
        return [f"{marker} {definition_hint(entry)}".strip() for entry in BUILT_IN.levels]
    return [marker]


def _fullest(windows: list[Window], marked: NDArray[np.float32], rng: random.Random) -> int:
    """Of a long text, train on a window that holds the most of what is marked."""
    return int(np.argmax([marked[w.first : w.last].sum() + rng.random() for w in windows]))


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


def passes_of(batch: list[Example], tokens: int) -> list[list[Example]]:
    """Cuts a batch so that no pass of the encoder holds over `tokens`, padding included."""
    passes: list[list[Example]] = []
    for example in sorted(batch, key=lambda e: e.size, reverse=True):
        if passes and (len(passes[-1]) + 1) * passes[-1][0].size <= tokens:
            passes[-1].append(example)
        else:
            passes.append([example])
    return passes
