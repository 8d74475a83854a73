"""Tries each label in turn, and keeps only the heads that do better and miss no more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from trident_core.adapting.fitting import Fitter
from trident_core.adapting.proof import FOLDS, Check, Gain, deal_folds, gain_of
from trident_core.adapting.targets import Subjects, Target
from trident_core.adapting.teaching import Labelled
from trident_core.decision.answer import choose
from trident_core.decision.heads import Features, Head, Layer
from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import BundleError, InputError
from trident_core.domain.labels import Labels
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import Bundle
from trident_core.inference.scorer import Scorer
from trident_core.metrics.tally import Answer

Progress = Callable[[int, int], None]
Heads = Mapping[str, Head]
FEWEST_POSTS = 30  # for a proof, which a site's own label can do without
FEWEST_TO_MEASURE = 10  # examples of a site's own label
WANTED_EXAMPLES = 30
HOPEFUL_AT = 0.6  # the share of resamples won
# A head that misses more is tried again, barred from lowering these answers and higher ones.
FLOORS = {
    Layer.LEVEL: (0, Level.BEHAVIOR.value, Level.IDEATION.value),
    Layer.TIMING: (0, Timing.NOW.value),
}
_INVENTED: dict[str, list[tuple[Labels, Features]]] = {}  # by model, since reading takes seconds


class Verdict(Enum):
    BETTER = "Learnt: the gain holds"
    UNPROVEN = "Learnt, but not yet proven"
    NO_GAIN = "Left alone: no gain"
    MISSES_MORE = "Refused: it misses more"
    TOO_FEW = "Left alone: too few labels"

    @classmethod
    def of(cls, gain: Gain) -> "Verdict":
        hopeful = gain.after > gain.before and gain.win_rate >= HOPEFUL_AT
        return cls.BETTER if gain.holds else cls.UNPROVEN if hopeful else cls.NO_GAIN

    @property
    def kept(self) -> bool:
        return self in (Verdict.BETTER, Verdict.UNPROVEN)


@dataclass(frozen=True)
class Trial:
    """`on_site` and `on_invented` are for the level and timing. `wanted` counts examples."""

    name: str
    targets: tuple[Target, ...]
    posts: int
    wanted: int
    verdict: Verdict = Verdict.TOO_FEW
    heads: tuple[Head, ...] = ()
    gain: Gain | None = None
    on_site: Check | None = None
    on_invented: Check | None = None


def learning_scorer(bundle: Bundle) -> Scorer:
    if bundle.manifest.encoder is None:
        raise BundleError(
            f"{bundle.id} gives no vectors to learn from: its recipe has no vector_layer."
        )
    return Scorer(bundle)


class Learner:
    """Heads of `bundle` stay until better ones replace them. "Before" is always without heads."""

    def __init__(
        self,
        bundle: Bundle,
        scorer: Scorer,
        labelled: Sequence[Labelled],
        unlabelled: Sequence[Features],
    ) -> None:
        if not (labelled or unlabelled):
            raise InputError("There is no post that the model can read, so nothing to learn from.")
        self._scorer, self._policy, self._labelled = scorer, bundle.manifest.policy, labelled
        self.fitter = Fitter(labelled, unlabelled, scorer.vector, self._policy)
        self.heads = {head.name: head for head in bundle.heads}
        self._folds = deal_folds([each.answer.group for each in labelled])
        # For each fold, the level's and timing's heads so far, fitted without it.
        graded = {name: head for name, head in self.heads.items() if head.layer in FLOORS}
        self._graded: list[Heads] = [graded] * FOLDS

    def learn(self, subjects: Subjects, progress: Progress = lambda *_: None) -> list[Trial]:
        trials: list[Trial] = []
        steps = (FOLDS + 1) * len(subjects)
        for name, targets in subjects.items():
            trial = self._try(
                name, targets, lambda n: progress((FOLDS + 1) * len(trials) + n, steps)
            )
            if trial.verdict.kept:
                self.heads |= {head.name: head for head in trial.heads}
            trials.append(trial)
        return trials

    def _try(self, name: str, targets: tuple[Target, ...], step: Callable[[int], None]) -> Trial:
        first, labelled = targets[0], self._labelled
        rows = [n for n, each in enumerate(labelled) if first.given(each.answer) is not None]
        trial = Trial(name, targets, len(rows), self._wanted(first, len(rows)))
        provable = len(rows) >= FEWEST_POSTS and len({self._folds[n] for n in rows}) == FOLDS
        step(0)
        if first.layer is Layer.TIMING and not self._policy.timing_weights:
            return trial
        if not (provable or first.entry) or not (heads := self.fitter.fit(targets, labelled)):
            return trial
        trial = replace(trial, heads=tuple(heads))
        measurable = provable and sorted(first.counts(labelled))[-2] >= FEWEST_TO_MEASURE
        if first.entry and not measurable:
            return replace(trial, verdict=Verdict.UNPROVEN)

        by_fold = []
        for fold in range(FOLDS):
            step(fold + 1)
            rest = [labelled[n] for n in rows if self._folds[n] != fold]
            by_fold.append({head.name: head for head in self.fitter.fit(targets, rest)})
        if first.layer in FLOORS:
            return self._try_floors(trial, rows, by_fold)
        before = self._guesses(first) if first.entry else self._frozen
        gain = self._gain(targets, rows, before, self._held_out(by_fold))
        # Offered posts are those on which a head is unsure, so on them a good one can look poor.
        unproven = first.entry and first.layer is Layer.FACTORS and not gain.holds
        return replace(trial, gain=gain, verdict=Verdict.UNPROVEN if unproven else Verdict.of(gain))

    def _try_floors(self, trial: Trial, rows: Sequence[int], by_fold: Sequence[Heads]) -> Trial:
        """The freest head that misses no more, or else the refusal of the first."""
        gold, refused = [each.answer.labels for each in self._labelled], []
        for tries, floor in enumerate(FLOORS[trial.targets[0].layer], 1):
            graded: list[Heads] = [
                {**earlier, **{name: replace(h, floor=floor) for name, h in heads.items()}}
                for earlier, heads in zip(self._graded, by_fold, strict=True)
            ]
            head, after = replace(trial.heads[0], floor=floor), self._held_out(graded)
            gain = self._gain(trial.targets, rows, self._frozen, after, best_of=tries)
            site = Check.of(gold, self._frozen, after)
            invented = self._check_invented({**self.heads, head.name: head})
            tried = replace(trial, heads=(head,), gain=gain, on_site=site, on_invented=invented)
            if not (site.passed and invented.passed):
                refused.append(replace(tried, verdict=Verdict.MISSES_MORE))
            elif Verdict.of(gain).kept:
                self._graded = graded
                return replace(tried, verdict=Verdict.of(gain))
            elif not refused:
                return replace(tried, verdict=Verdict.NO_GAIN)
        return refused[0]

    def _wanted(self, target: Target, posts: int) -> int:
        if target.entry is None:
            return max(0, FEWEST_POSTS - posts)
        counts = target.counts(self._labelled)
        if not target.values:
            counts = [counts[1] + len(self.fitter.examples(target))]
        return sum(max(0, WANTED_EXAMPLES - count) for count in counts)

    def _answer(self, features: Features, heads: Heads) -> Labels:
        return choose(features, self._policy, [*heads.values()]).labels

    @cached_property
    def _frozen(self) -> list[Labels]:
        return [self._answer(each.features, {}) for each in self._labelled]

    def _held_out(self, by_fold: Sequence[Heads]) -> list[Labels]:
        pairs = zip(self._labelled, self._folds, strict=True)
        return [self._answer(each.features, by_fold[fold]) for each, fold in pairs]

    def _guesses(self, target: Target) -> list[Labels]:
        """What a site's own label has to beat: a factor on every post, or the commonest value."""
        guess = Labels(factors=(target.name,))
        if target.values:
            commonest = target.values[np.argmax(target.counts(self._labelled))]
            guess = Labels(scales={target.name: commonest})
        return [guess] * len(self._labelled)

    def _gain(
        self,
        targets: Sequence[Target],
        rows: Sequence[int],
        before: Sequence[Labels],
        after: Sequence[Labels],
        best_of: int = 1,
    ) -> Gain:
        gold = [self._labelled[n].answer for n in rows]
        sides = (
            [Answer(side[n], each.group) for n, each in zip(rows, gold, strict=True)]
            for side in (before, after)
        )
        return gain_of(targets, [gold, *sides], best_of)

    def _check_invented(self, heads: Heads) -> Check:
        if self._scorer.base_id not in _INVENTED:
            _INVENTED[self._scorer.base_id] = _read_invented(self._scorer)
        gold, found = zip(*_INVENTED[self._scorer.base_id], strict=True)
        return Check.of(gold, *([self._answer(f, each) for f in found] for each in ({}, heads)))


def _read_invented(scorer: Scorer) -> list[tuple[Labels, Features]]:
    records = list(Input.of_file(asset_path("must-not-miss.jsonl")).records())
    found = list(filter(None, scorer.features_of_all(each.post for each in records)))
    if len(found) < len(records):
        raise BundleError("The model failed on an invented post, so the check cannot be made.")
    return [(each.labels, features) for each, features in zip(records, found, strict=True)]
