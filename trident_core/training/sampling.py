"""Draws one epoch of training texts: resampled, cropped and mixed with invented sentences."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from trident_core.domain.codebook import Level
from trident_core.domain.posts import Record
from trident_core.domain.text import Range, sentences
from trident_core.metrics.human import human_band
from trident_core.training.invented import Invented, choose, write_statement
from trident_core.training.recipe import Fitting

IDENTITY_SHARE = 0.06
# Crops favour sentences with these words: in an Indicator post they are the hard negatives.
_CUE = re.compile(
    r"suicid|kill|\bdi(e|ed)\b|dying|dea(d|th)|\bend|alive|\bliv|exist|harm|\bcut|attempt|bye", re.I
)
# Words of method, time and absence, which a digest picks up even where they mean no harm.
_WEAK_CUE = re.compile(
    r"\b(tried|tonight|tomorrow|plan|note|letter|pills|overdos|jump|hang|gun|rope|bridge|knife"
    r"|drown|blood|scar\b|scars|relapse|hospital|disappear|wake up|be here|do it|give up|hurt)",
    re.I,
)


@dataclass(frozen=True)
class Sentence:
    """`factors` are those that this sentence shows, or None where nobody looked."""

    text: str
    evidence: tuple[Range, ...]
    factors: frozenset[str] | None


@dataclass(frozen=True)
class Sample:
    """`factors` belong to the whole post; `unlocated` are those with no known sentence."""

    sentences: tuple[Sentence, ...]
    level: Level | None
    evidence_known: bool
    factors: frozenset[str] | None
    unlocated: frozenset[str]
    human_band: int | None
    position: int | None


def to_sample(record: Record) -> Sample:
    text, labels = record.post.text, record.labels
    parts = []
    for start, end in sentences(text):
        evidence = tuple(
            (max(span.start, start) - start, min(span.end, end) - start)
            for span in labels.evidence or ()
            if span.overlaps(start, end)
        )
        shown = frozenset(
            name
            for name, spans in labels.factor_evidence.items()
            if any(span.overlaps(start, end) for span in spans)
        )
        parts.append(Sentence(text[start:end], evidence, None if labels.factors is None else shown))
    located = {name for part in parts for name in part.factors or ()}
    marked = any(part.evidence for part in parts)
    return Sample(
        tuple(parts),
        labels.level,
        marked or labels.level == Level.INDICATOR,
        None if labels.factors is None else frozenset(labels.factors),
        frozenset(labels.factors or ()) - located,
        human_band(record.post),
        record.post.position,
    )


class Sampler:
    def __init__(self, records: Sequence[Record], fitting: Fitting, invented: Invented) -> None:
        self._samples = [sample for sample in map(to_sample, records) if sample.sentences]
        self._calm = [s for s in self._samples if s.level == Level.INDICATOR]
        self._fitting = fitting
        self._invented = invented
        self.factor_counts = Counter(name for s in self._samples for name in s.factors or ())

    def epoch(self, rng: random.Random) -> list[Sample]:
        drawn = []
        for sample in self._samples:
            if sample.level == Level.INDICATOR and rng.random() >= self._share(sample):
                continue
            severe = sample.level is not None and sample.level.severe
            for _ in range(self._fitting.severe_repeats if severe else 1):
                drawn.append(self._with_identity(self._crop(sample, rng), rng))
        for level, pattern in self._invented.statements:
            alone, other = (to_sample(write_statement(level, pattern, rng)) for _ in range(2))
            drawn.append(self._with_identity(alone, rng))
            if self._calm and rng.random() < 0.6:
                host = self._crop(rng.choice(self._calm), rng)
                other = replace(
                    _insert(host, other.sentences, rng), level=level, human_band=None, factors=None
                )
            drawn.append(other)
        return drawn

    def _share(self, calm: Sample) -> float:
        """Indicator posts with no cue teach little, unless people rated them."""
        if self._fitting.uncued_share is None:
            return self._fitting.indicator_share
        if calm.human_band is not None:
            return 1.0
        cued = any(_CUE.search(sentence.text) for sentence in calm.sentences)
        return self._fitting.indicator_share if cued else self._fitting.uncued_share

    def _with_identity(self, sample: Sample, rng: random.Random) -> Sample:
        if not self._invented.identities or rng.random() >= IDENTITY_SHARE:
            return sample
        stated = Sentence(choose(rng.choice(self._invented.identities), rng), (), frozenset())
        return _insert(sample, (stated,), rng)

    def _crop(self, sample: Sample, rng: random.Random) -> Sample:
        """Drops sentences but never evidence, so the level still holds."""
        if self._fitting.crop_words is None or not sample.evidence_known:
            return sample
        room = rng.randint(*self._fitting.crop_words)
        worth = [self._worth(sentence) + rng.random() for sentence in sample.sentences]
        kept: list[int] = []
        for index in sorted(range(len(worth)), key=worth.__getitem__, reverse=True):
            sentence = sample.sentences[index]
            words = len(sentence.text.split())
            if sentence.evidence or words <= room or not kept:
                kept.append(index)
                room -= words
        return replace(sample, sentences=tuple(sample.sentences[i] for i in sorted(kept)))

    def _worth(self, sentence: Sentence) -> float:
        if sentence.evidence:
            return 10.0
        cue = bool(_CUE.search(sentence.text))
        if not self._fitting.factor_loss:
            return max(0.8 * cue, 0.6 * bool(_WEAK_CUE.search(sentence.text)))
        rarest = min((self.factor_counts[name] for name in sentence.factors or ()), default=0)
        rarity = min(1.0, 0.07 * len(self._samples) / rarest) if rarest else 0.0
        return 0.4 * cue + 0.3 * bool(rarest) + 0.6 * rarity


def _insert(sample: Sample, added: tuple[Sentence, ...], rng: random.Random) -> Sample:
    count = len(sample.sentences)
    at = rng.choice([0, count, rng.randint(0, count)])
    return replace(sample, sentences=sample.sentences[:at] + added + sample.sentences[at:])
