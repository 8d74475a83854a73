"""Runs one member over a whole post."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tokenizers import Tokenizer

from trident_core.decision.evidence import words_of
from trident_core.decision.heads import post_vector
from trident_core.decision.levels import Floats, most_severe, sigmoid, softmax
from trident_core.domain.codebook import BUILT_IN, Level
from trident_core.domain.text import Range, sentences
from trident_core.inference.bundle import MemberSpec
from trident_core.inference.gpu import checked_on_gpu, probe_windows
from trident_core.inference.runtime import OnnxModel
from trident_core.inference.windows import (
    Tokens,
    Window,
    Windower,
    definition_hint,
    level_hint,
    position_hint,
)

Outputs = list[dict[str, Floats]]


T = TypeVar("T")


class _once(cached_property[T]):
    """Python 3.11's own takes one lock for all instances, so threads would score in turn."""

    def __get__(self, instance: Any, owner: type[Any] | None = None) -> T:  # type: ignore[override]
        value = vars(instance)[self.attrname] = self.func(instance)
        return value


class Member:
    def __init__(self, spec: MemberSpec, folder: Path, gpu: bool = False) -> None:
        self.spec = spec
        self.windower = Windower(Tokenizer.from_file(str(folder / spec.tokenizer)), spec.window)
        if gpu:
            probes = probe_windows(self.windower, spec.kind)
            self.models = [checked_on_gpu(folder / name, probes) for name in spec.files]
        else:
            self.models = [OnnxModel(folder / name) for name in spec.files]


class MemberView:
    """One member's view of one text. Each pass of the encoder is made once, when first needed."""

    def __init__(self, member: Member, text: str, position: int | None = None) -> None:
        self._member = member
        self._kind = member.spec.kind
        self._text = text
        self._tokens = member.windower.tokenize(text)
        self._marker = position_hint(position) if member.spec.position_marker else ""

    def level(self) -> Floats:
        if self._kind == "level_entailment":
            hints = [
                f"{self._marker} {definition_hint(entry)}".strip() for entry in BUILT_IN.levels
            ]
            logits = np.stack([self._entailment(self._tokens, hint) for hint in hints], -1)
        else:
            logits = np.array([[out["level"] for out in model] for model in self._plain[1]])
        return most_severe(softmax(logits).mean(0))

    def timing(self) -> Floats:
        logits = np.array([[out["timing"] for out in model] for model in self._plain[1]])
        return most_severe(softmax(logits).mean(0))

    def sentence_vectors(self) -> Floats:
        """From the member's first model: those of different seeds cannot be averaged."""
        windows, models = self._plain
        return self._mean_over(_stitch(windows, models[0], "vectors"), self.sentences, empty=0.0)

    @_once
    def sentence_rows(self) -> Floats:
        """Each sentence's vector, then its log-odds of the factors: what a site's heads read."""
        return np.hstack([self.sentence_vectors(), self._by_sentence])

    def vector(self) -> Floats:
        return post_vector(self.sentence_rows, self.sentences)

    def factors(self) -> Floats:
        if self._kind == "three_head":
            return np.asarray(self._by_sentence.max(0))
        hints = map(definition_hint, BUILT_IN.factors)
        return np.array([self._entailment(self._tokens, hint).mean(0).max() for hint in hints])

    def factor_sentence(self, factor: int) -> Range:
        """The sentence that shows a factor best."""
        if len(self.sentences) == 1:
            return self.sentences[0]
        if self._kind == "three_head":
            return self.sentences[int(self._by_sentence[:, factor].argmax())]
        hint, windower = definition_hint(BUILT_IN.factors[factor]), self._member.windower

        def support(sentence: Range) -> float:
            tokens = windower.tokenize(self._text[slice(*sentence)])
            return float(self._entailment(tokens, hint).mean(0).max())

        return max(self.sentences, key=support)

    def word_scores(self, level: Level) -> list[Floats]:
        """For each of the member's models, the chance that each word is evidence of the level."""
        if self._kind == "three_head":
            return [scores[:, level - 1] for scores in self._word_tags]
        windows, models = self._run(self._tokens, level_hint(level))
        return [self._tags_by_word(windows, model)[:, 0] for model in models]

    def suspicion(self) -> list[float]:
        """For each sentence, the chance that its likeliest token is evidence of any level."""
        windows, models = self._plain
        tags = sigmoid(np.mean([_stitch(windows, model, "tags") for model in models], 0)).max(1)
        return [tags[self._tokens.within(*part)].max(initial=0) for part in self.sentences]

    @_once
    def sentences(self) -> list[Range]:
        return sentences(self._text)

    @_once
    def _plain(self) -> tuple[list[Window], list[Outputs]]:
        return self._run(self._tokens, self._marker)

    @_once
    def _by_sentence(self) -> Floats:
        windows, models = self._plain
        tokens = np.mean([_stitch(windows, model, "factors") for model in models], 0)
        return self._mean_over(tokens, self.sentences, empty=-20.0)

    @_once
    def _word_tags(self) -> list[Floats]:
        windows, models = self._plain
        return [self._tags_by_word(windows, model) for model in models]

    def _tags_by_word(self, windows: list[Window], model: Outputs) -> Floats:
        return self._mean_over(sigmoid(_stitch(windows, model, "tags")), words_of(self._text), 0.0)

    def _mean_over(self, by_token: Floats, ranges: Sequence[Range], empty: float) -> Floats:
        bounds = np.array(ranges, dtype=np.int64).reshape(-1, 2)
        first = np.searchsorted(self._tokens.offsets[:, 1], bounds[:, 0], side="right")
        last = np.searchsorted(self._tokens.offsets[:, 0], bounds[:, 1], side="left")
        totals = np.vstack([np.zeros(by_token.shape[1]), by_token.cumsum(0)])
        counts = (last - first)[:, None]
        return np.where(counts > 0, (totals[last] - totals[first]) / np.maximum(counts, 1), empty)

    def _run(self, tokens: Tokens, hint: str) -> tuple[list[Window], list[Outputs]]:
        windows = self._member.windower.windows(tokens, hint)
        return windows, [[each.run(w) for w in windows] for each in self._member.models]

    def _entailment(self, tokens: Tokens, hint: str) -> Floats:
        """Log-odds by model and window."""
        models = self._run(tokens, hint)[1]
        return np.array([[out["entailment"] for out in model] for model in models])


def _stitch(windows: list[Window], outputs: Outputs, name: str) -> Floats:
    """One row for each token of the post, from the window in which it has the most context."""
    seams = [(a.last + b.first) // 2 for a, b in itertools.pairwise(windows)]
    parts = zip(windows, outputs, [0, *seams], [*seams, windows[-1].last], strict=True)
    return np.concatenate(
        [out[name][w.lead + a - w.first : w.lead + b - w.first] for w, out, a, b in parts]
    )
