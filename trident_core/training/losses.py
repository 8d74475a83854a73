"""The loss of each kind of member, summed over a batch."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from trident_core.domain.codebook import FACTORS, Level, Timing
from trident_core.training.examples import Example, shown_factors
from trident_core.training.recipe import Fitting
from trident_core.training.sampling import Sample

EFFECTIVE_NUMBER_BETA = 0.999
TAG_LOSS_PER_TOKEN = 0.06
_BANDS = ([Level.INDICATOR], [Level.IDEATION], [Level.BEHAVIOR, Level.ATTEMPT])
_TIMINGS_OF_INDICATOR = [Timing.NONE, Timing.NOW]
_TIMINGS_ABOVE_INDICATOR = [Timing.PAST, Timing.CURRENT, Timing.NOW]


def class_balanced_weights(positives: Tensor) -> Tensor:
    """Cui et al. 2019: the inverse of the effective number of samples, scaled to a mean of 1.

    A factor with no positive has no effective number. It weighs 1 and takes nothing from the rest.
    """
    seen = positives > 0
    inverse = 1 / (1 - EFFECTIVE_NUMBER_BETA ** positives[seen])
    return torch.ones_like(positives).masked_scatter(seen, inverse / inverse.mean())


class Loss:
    def __init__(self, fitting: Fitting, counts: Mapping[str, int], device: torch.device) -> None:
        """`counts` are the training posts that have each factor."""
        self._fitting = fitting
        positives = torch.tensor([float(counts.get(name, 0)) for name in FACTORS], device=device)
        balanced = fitting.class_balanced
        self._weights = (
            class_balanced_weights(positives) if balanced else torch.ones_like(positives)
        )
        # A three-headed member meets every factor in every sentence, so its positives need help.
        self._positive_weights = (positives.max().clamp_min(1) / positives.clamp_min(1)).sqrt()

    def __call__(self, outputs: Sequence[Tensor], batch: Sequence[Example]) -> Tensor:
        parts, row = [], 0
        for example in batch:
            rows = slice(row, row + len(example.windows))
            parts.append(self._of_example([output[rows].float() for output in outputs], example))
            row = rows.stop
        return torch.stack(parts).sum()

    def _of_example(self, outputs: list[Tensor], example: Example) -> Tensor:
        match self._fitting.kind:
            case "classifier":
                return self._level(outputs[0][0], example.sample)
            case "level_entailment":
                return self._level(outputs[0], example.sample)
            case "tagger":
                return self._tags(outputs[0][0], example, positive_column=0)
            case "factor_entailment":
                present = FACTORS[example.factor] in shown_factors(example.sample)
                target = torch.full_like(outputs[0], present)
                return self._weights[example.factor] * binary_loss(outputs[0], target)
        level, tags, factors, *timing = (output[0] for output in outputs)
        loss = self._level(level, example.sample)
        if timing:
            loss = loss + self._fitting.timing_loss * self._timing(timing[0], example.sample)
        if example.sample.evidence_known and example.sample.level is not None:
            loss = loss + self._tags(tags, example, example.sample.level - 1)
        if self._fitting.factor_loss and example.sentences:
            loss = loss + self._fitting.factor_loss * self._factors(factors, example)
        return loss

    def _level(self, logits: Tensor, sample: Sample) -> Tensor:
        target = torch.tensor(sample.level, device=logits.device)
        loss = cross_entropy(logits, target, label_smoothing=0.02)
        if sample.human_band is not None:
            in_band = logits.log_softmax(0)[_BANDS[sample.human_band]].logsumexp(0)
            loss = loss - self._fitting.human_loss * in_band
        return loss

    def _timing(self, logits: Tensor, sample: Sample) -> Tensor:
        if sample.timing is not None:
            target = torch.tensor(sample.timing, device=logits.device)
            return cross_entropy(logits, target, label_smoothing=0.01)
        # With no timing given, the level still rules some out.
        possible = _TIMINGS_ABOVE_INDICATOR if sample.level else _TIMINGS_OF_INDICATOR
        return -logits.log_softmax(0)[possible].logsumexp(0)

    def _tags(self, tags: Tensor, example: Example, positive_column: int) -> Tensor:
        # Columns of lower levels are left alone: an Attempt post may well state Ideation too.
        lead = example.windows[0].lead
        logits = tags[lead : lead + len(example.marked), max(positive_column, 0) :]
        target = torch.zeros_like(logits)
        if positive_column >= 0:
            target[:, 0] = torch.from_numpy(example.marked)
        return TAG_LOSS_PER_TOKEN * binary_loss(logits, target, reduction="sum")

    def _factors(self, tokens: Tensor, example: Example) -> Tensor:
        sample = example.sample
        logits = torch.stack([tokens[part].mean(0) for part, _ in example.sentences])
        target = torch.stack([self._as_row(s.factors or frozenset()) for _, s in example.sentences])
        looked = tokens.new_tensor([[s.factors is not None] for _, s in example.sentences])
        in_post = self._as_row(sample.factors or frozenset())
        unlocated = self._as_row(sample.unlocated)
        # Labellers cite a sentence or two, so a positive post's others are weak negatives.
        trust = looked * (1 - unlocated) * torch.maximum(target, 1 - 0.8 * in_post)
        loss = self._weighted(logits, target, trust)
        if sample.factors is None:
            return loss
        present = torch.maximum(target.amax(0), unlocated)
        known = torch.maximum(present, 1 - in_post)
        return loss + self._weighted(logits.amax(0), present, known)

    def _weighted(self, logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
        return binary_loss(
            logits,
            target,
            trust * self._weights,
            pos_weight=self._positive_weights,
            reduction="sum",
        )

    def _as_row(self, names: frozenset[str]) -> Tensor:
        return self._weights.new_tensor([name in names for name in FACTORS])
