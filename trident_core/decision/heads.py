"""Small linear heads that a site fits on the frozen model's features of its posts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from trident_core.decision.levels import Floats, softmax
from trident_core.domain.codebook import FACTOR_INDEX, FACTORS, Level, Timing
from trident_core.domain.text import Range


class Layer(StrEnum):
    LEVEL = "level"
    TIMING = "timing"
    FACTORS = "factors"
    SCALES = "scales"


@dataclass(frozen=True)
class Features:
    """What the frozen model made of a post: calibrated chances, factors' log-odds, and vectors.

    `neutral` is the vector of the post without any stated identity.
    """

    levels: Floats
    timings: Floats
    factors: Floats
    written: Floats = field(repr=False)
    neutral: Floats = field(repr=False)

    def vector(self, layer: Layer) -> Floats:
        return self.neutral if layer in (Layer.LEVEL, Layer.TIMING) else self.written

    def start(self, layer: Layer, name: str) -> Floats:
        """The log-odds that a head corrects. A site's own label has none."""
        if layer in (Layer.LEVEL, Layer.TIMING):
            return np.log(np.maximum(self.levels if layer is Layer.LEVEL else self.timings, 1e-6))
        if name in FACTOR_INDEX:
            return np.maximum(self.factors[[FACTOR_INDEX[name]]], -20.0)
        return np.zeros(1)


def post_vector(by_sentence: Floats, sentences: Sequence[Range]) -> Floats:
    """From rows of an encoder's vector and the factors' log-odds: a mean, then each maximum."""
    lengths = [end - start for start, end in sentences]
    mean = np.average(by_sentence[:, : -len(FACTORS)], 0, lengths)
    return np.concatenate([mean, by_sentence.max(0)])


def vector_parts(vector: Floats) -> list[Floats]:
    """The mean, the maximum, and the factors' maximum."""
    width = (len(vector) - len(FACTORS)) // 2
    return np.split(vector, [width, 2 * width])


def joined_vector(first: Floats, second: Floats) -> Floats:
    """Roughly, that of two texts of like length as one post."""
    mean = vector_parts((first + second) / 2)[0]
    return np.concatenate([mean, np.maximum(first, second)[len(mean) :]])


@dataclass(frozen=True)
class Head:
    """A row of weights for a factor, or for each level, timing or value of a scale.

    `keep` is how much of the frozen model's own log-odds counts. A factor is given from `cut`.
    With a `floor`, a level or timing that the frozen model puts there or above is never lowered.
    """

    layer: Layer
    name: str
    weights: tuple[tuple[float, ...], ...] = field(repr=False)
    bias: tuple[float, ...]
    keep: float = 1.0
    values: tuple[str, ...] = ()
    cut: float = 0.0
    floor: int = 0

    def __post_init__(self) -> None:
        rows = {Layer.LEVEL: len(Level), Layer.TIMING: len(Timing), Layer.FACTORS: 1}
        if not len(self.weights) == len(self.bias) == rows.get(self.layer, len(self.values)) > 0:
            raise ValueError("a head needs weights and a bias for each of its answers")
        if not np.isfinite([self._matrix.sum(), *self.bias, self.keep, self.cut]).all():
            raise ValueError("a head's numbers must be finite")

    @cached_property
    def _matrix(self) -> Floats:
        return np.array(self.weights)

    def learnt(self, vectors: Floats) -> Floats:
        return np.asarray(vectors @ self._matrix.T + self.bias)

    def logits(self, features: Features) -> Floats:
        start = features.start(self.layer, self.name)
        return self.keep * start + self.learnt(features.vector(self.layer))

    def chances(self, features: Features, answer: Callable[[Floats], int]) -> Floats:
        """Of the levels or timings. Where the floor holds, the post keeps its priority too."""
        frozen = features.levels if self.layer is Layer.LEVEL else features.timings
        corrected = softmax(self.logits(features))
        lowered = self.floor and answer(corrected) < answer(frozen) >= self.floor
        return frozen if lowered else corrected

    def best_sentence(self, by_sentence: Floats, sentences: Sequence[Range]) -> Range:
        """The one that would score highest as a post of its own."""
        alone = np.hstack([by_sentence[:, : -len(FACTORS)], by_sentence])
        return sentences[int(self.learnt(alone).argmax())]
