"""Draws one epoch of training texts: resampled, cropped and mixed with invented sentences."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from trident_core.domain import cues
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.posts import Record
from trident_core.domain.text import Range, sentences
from trident_core.metrics.human import human_band
from trident_core.training.invented import Invented, choose, write_statement
from trident_core.training.recipe import Fitting

IDENTITY_SHARE = 0.06
BURIED_STATEMENT_SHARE = 0.5
HOST_WORDS = 130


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
    timing: Timing | None
    data_set: str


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
        labels.timing,
        record.post.data_set,
    )


class Sampler:
    def __init__(self, records: Sequence[Record], fitting: Fitting, invented: Invented) -> None:
        self._samples = [sample for sample in map(to_sample, records) if sample.sentences]
        self._calm = [s for s in self._samples if s.level == Level.INDICATOR and not s.timing]
        self._calm_by_data_set: dict[str, list[Sample]] = {}
        for sample in self._calm:
            self._calm_by_data_set.setdefault(sample.data_set, []).append(sample)
        self._fitting = fitting
        self._invented = invented
        self.factor_counts = Counter(name for s in self._samples for name in s.factors or ())

    def epoch(self, rng: random.Random) -> list[Sample]:
        drawn = []
        for sample in self._samples:
            for _ in range(int(self._draws(sample) + rng.random())):
                drawn.append(self._with_identity(self._crop(sample, rng), rng))
            if rng.random() < self._fitting.buried.get(sample.data_set, 0):
                drawn.append(self._bury(sample, rng))
        for statement in self._invented.statements:
            alone, other = (to_sample(write_statement(statement, rng)) for _ in range(2))
            drawn.append(self._with_identity(alone, rng))
            if rng.random() < BURIED_STATEMENT_SHARE:
                drawn.append(self._bury(other, rng))
        return drawn

    def _draws(self, sample: Sample) -> float:
        """How often a post is drawn in an epoch, on average."""
        fitting = self._fitting
        if sample.level != Level.INDICATOR:
            repeats = fitting.severe_repeats if sample.level and sample.level.severe else 1
            return fitting.draws.get(sample.data_set, 1) * repeats
        if sample.data_set in fitting.draws:
            return fitting.draws[sample.data_set]
        if sample.timing:
            return 1.0
        if fitting.uncued_share is None:
            return fitting.indicator_share
        # Indicator posts with no cue teach little, unless people rated them.
        if sample.human_band is not None:
            return 1.0
        cued = any(cues.DEATH.search(sentence.text) for sentence in sample.sentences)
        return fitting.indicator_share if cued else fitting.uncued_share

    def _bury(self, sample: Sample, rng: random.Random) -> Sample:
        """Puts a short post inside a calm one. Short calm posts of one data set make one host."""
        if not self._calm:
            return sample
        host = rng.choice(self._calm)
        while _words(host.sentences) < HOST_WORDS:
            more = rng.choice(self._calm_by_data_set[host.data_set])
            host = replace(host, sentences=host.sentences + more.sentences)
        host = self._crop(host, rng, taken=_words(sample.sentences))
        return replace(
            sample,
            sentences=_insert(host, sample.sentences, rng).sentences,
            human_band=None,
            factors=None,
        )

    def _with_identity(self, sample: Sample, rng: random.Random) -> Sample:
        if not self._invented.identities or rng.random() >= IDENTITY_SHARE:
            return sample
        stated = Sentence(choose(rng.choice(self._invented.identities), rng), (), frozenset())
        return _insert(sample, (stated,), rng)

    def _crop(self, sample: Sample, rng: random.Random, taken: int = 0) -> Sample:
        """Drops sentences, but never evidence nor the words that date it, so the labels hold."""
        if self._fitting.crop_words is None or not sample.evidence_known:
            return sample
        room = rng.randint(*self._fitting.crop_words) - taken
        if sample.level == Level.INDICATOR and sample.timing:
            room = self._fitting.crop_words[1]  # no evidence says where its emergency is
        dated = sample.timing in (Timing.NOW, Timing.PAST)
        needed = [
            bool(s.evidence or (dated and cues.TIME.search(s.text))) for s in sample.sentences
        ]
        worth = [self._worth(sentence) + rng.random() for sentence in sample.sentences]
        for edge in {0, len(worth) - 1}:  # titles and farewells
            worth[edge] += 0.3
        kept: list[int] = []
        for index in sorted(range(len(worth)), key=lambda i: (needed[i], worth[i]), reverse=True):
            words = len(sample.sentences[index].text.split())
            if needed[index] or words <= room or not kept:
                kept.append(index)
                room -= words
        return replace(sample, sentences=tuple(sample.sentences[i] for i in sorted(kept)))

    def _worth(self, sentence: Sentence) -> float:
        """Cues are favoured in every post: in a calm one they are the hard negatives."""
        death = bool(cues.DEATH.search(sentence.text))
        time = bool(self._fitting.timing_loss and cues.TIME.search(sentence.text))
        if not self._fitting.factor_loss:
            return max(0.8 * (death or time), 0.6 * bool(cues.METHOD.search(sentence.text)))
        rarest = min((self.factor_counts[name] for name in sentence.factors or ()), default=0)
        rarity = min(1.0, 0.07 * len(self._samples) / rarest) if rarest else 0.0
        return 0.4 * (death or time) + 0.3 * bool(rarest) + 0.6 * rarity


def _words(parts: Sequence[Sentence]) -> int:
    return sum(len(sentence.text.split()) for sentence in parts)


def _insert(sample: Sample, added: tuple[Sentence, ...], rng: random.Random) -> Sample:
    count = len(sample.sentences)
    at = rng.choice([0, count, rng.randint(0, count)])
    return replace(sample, sentences=sample.sentences[:at] + added + sample.sentences[at:])
