"""Fits heads on a site's labels, pulled towards the frozen model or a label's definition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice

import numpy as np

from trident_core.adapting.regression import Integers, Ridge, best_cut, fit_softmax, unit_scale
from trident_core.adapting.targets import Target
from trident_core.adapting.teaching import ONLY_CONFIRMED, Labelled
from trident_core.decision.factors import SHRINKAGE_POSITIVES
from trident_core.decision.heads import Features, Head, Layer, joined_vector
from trident_core.decision.levels import Floats, softmax
from trident_core.decision.policy import Policy
from trident_core.domain.codebook import BUILT_IN, FACTOR_INDEX
from trident_core.inference.windows import definition_hint

FEWEST_EXAMPLES = 3
FEWEST_ABSENT = 10  # under this, unassessed posts stand in for those that lack a site's factor
MOST_SUGGESTED = 0.2
MOST_FOR_SCALE = 2_000
DEFINITION_WEIGHT = 0.25
# How firmly calibration holds the frozen model's share, the learnt share and each bias.
CORRECTING_PULL = (50.0, 4.0, 4.0)
OWN_PULL = (1.0, 1.0, 0.05)
# Added to the biases, so that a close call goes away from Indicator, and towards `now`.
CAUTION = {Layer.LEVEL: (-0.25, 0.0, 0.0, 0.0), Layer.TIMING: (0.0, 0.0, 0.0, 0.25)}


@dataclass(frozen=True)
class _Row:
    vector: Floats
    start: Floats
    answer: int
    weight: float
    group: str


class Fitter:
    """`unlabelled` shows what the site's posts are like. `encode` gives the vector of a text."""

    def __init__(
        self,
        labelled: Sequence[Labelled],
        unlabelled: Sequence[Features],
        encode: Callable[[str], Floats],
        policy: Policy,
    ) -> None:
        self._unlabelled, self._encode, self._policy = unlabelled, cache(encode), policy
        self._labelled = labelled
        self._ids = {each.post for each in labelled}
        found = [*(each.features for each in labelled), *unlabelled][:MOST_FOR_SCALE]
        self._posts = np.array([each.written for each in found])
        self._scale, self._usual_post = unit_scale(self._posts), self._posts.mean(0)

    def examples(self, target: Target) -> list[str]:
        """One that quotes a labelled post would count twice, and flatter the proof."""
        listed = target.entry.examples if target.entry and not target.values else ()
        return [e.text for e in listed if e.text.strip() and e.post not in self._ids]

    def fit(self, targets: Sequence[Target], labelled: Sequence[Labelled]) -> list[Head]:
        """For those with enough examples. The targets must be assessed on the same posts."""
        heads, ridge = [], None
        for target in targets:
            rows = self._rows(target, labelled)
            counts = sorted(np.bincount([row.answer for row in rows], minlength=2))
            if counts[-2] >= FEWEST_EXAMPLES:
                ridge = ridge or Ridge(
                    np.array([row.vector for row in rows]) * self._scale,
                    np.array([row.weight for row in rows]),
                    [row.group for row in rows],
                )
                head = self._head(target, rows, ridge)
                heads.append(self._sparing(head) if _rests_on_examples(target, labelled) else head)
        return heads

    def likeness(self, target: Target, vectors: Floats) -> Floats:
        """To a factor's definition and examples, for when there is too little to fit."""
        assert target.entry
        texts = [definition_hint(target.entry), *self.examples(target)]
        direction = self._direction(np.mean([self._encode(t) for t in texts], 0), self._usual())
        return np.asarray(vectors * self._scale @ direction)

    def unusualness(self, vectors: Floats) -> Floats:
        return np.asarray(np.linalg.norm((vectors - self._usual_post) * self._scale, axis=1))

    def _rows(self, target: Target, labelled: Sequence[Labelled]) -> list[_Row]:
        layer = target.layer
        rows = [
            _Row(
                each.features.vector(layer),
                each.features.start(layer, target.name),
                answer,
                each.weights[layer],
                each.answer.group,
            )
            for each in labelled
            if (answer := target.given(each.answer)) is not None
        ]
        if target.entry and layer is Layer.FACTORS:
            examples = {text: self._encode(text) for text in self.examples(target)}
            if _rests_on_examples(target, labelled):
                # On their own, short examples would teach that the factor is being short.
                examples = {t: joined_vector(v, self._usual_post) for t, v in examples.items()}
            rows += [_Row(vector, np.zeros(1), 1, 1.0, text) for text, vector in examples.items()]
            rows += self._presumed_absent(target, rows)
        return rows

    def _presumed_absent(self, target: Target, rows: Sequence[_Row]) -> list[_Row]:
        """From the half of the unassessed posts that is least like the factor's examples."""
        present = [row.vector for row in rows if row.answer]
        lacking = FEWEST_ABSENT - (len(rows) - len(present))
        earlier = (each.features for each in self._labelled if target.given(each.answer) is None)
        unassessed = list(islice(chain(self._unlabelled, earlier), max(0, 2 * lacking)))
        if not (present and unassessed):
            return []
        vectors = np.array([each.written for each in unassessed])
        direction = self._direction(np.mean(present, 0), self._usual_post)
        least = np.argsort(vectors * self._scale @ direction)[: (len(vectors) + 1) // 2]
        return [_Row(vectors[n], np.zeros(1), 0, ONLY_CONFIRMED, str(n)) for n in least]

    def _head(self, target: Target, rows: Sequence[_Row], ridge: Ridge) -> Head:
        answers = np.array([row.answer for row in rows])
        start = np.array([row.start for row in rows])
        # A factor's absence is the answer whose log-odds stay at 0.
        fixed = int(target.layer is Layer.FACTORS)
        free = np.eye(target.size)[:, fixed:]
        start = np.broadcast_to(start, (len(rows), target.size - fixed)) @ free.T
        weights, held_out = ridge.fit(free[answers], self._prior(target))
        spread = held_out.std() + 1e-9

        biases = np.broadcast_to(free, (len(rows), *free.shape))
        terms = np.dstack([start, held_out @ free.T / spread, biases])
        keeping, learning, leaning = OWN_PULL if target.entry else CORRECTING_PULL
        values = fit_softmax(
            terms,
            answers,
            np.array([row.weight for row in rows]),
            np.array([1.0, float(bool(target.entry)), *[0.0] * free.shape[1]]),
            np.array([keeping, learning, *[leaning] * free.shape[1]]),
        )
        # Held-out scores that point the wrong way are noise, and must not turn a head round.
        values[:2] = np.maximum(values[:2], (0.0, 0.1 if target.entry else 0.0))
        weights = weights * values[1] / spread
        return Head(
            target.layer,
            target.name,
            tuple(map(_rounded, weights.T * self._scale)),
            _rounded(values[2:] - ridge.centre @ weights + CAUTION.get(target.layer, 0.0)),
            round(float(values[0]), 4),
            target.values,
            self._cut(target, terms @ values, answers) if fixed else 0.0,
        )

    def _sparing(self, head: Head) -> Head:
        """Examples do not show how common a factor is, so it goes to few of the site's posts."""
        cut = np.quantile(head.learnt(self._posts), 1 - MOST_SUGGESTED)
        return replace(head, cut=max(head.cut, round(float(cut), 4)))

    def _cut(self, target: Target, logits: Floats, answers: Integers) -> float:
        cut = best_cut(logits[:, 1], (answers + softmax(logits)[:, 1]) / 2)
        if target.entry is None:
            trust = answers.sum() / (answers.sum() + SHRINKAGE_POSITIVES)
            cut = trust * cut + (1 - trust) * self._policy.thresholds[FACTOR_INDEX[target.name]]
        return round(float(cut), 4)

    def _prior(self, target: Target) -> Floats | None:
        """Towards what sets a definition apart from others, or a value's words from the rest."""
        if target.entry is None or not all(any(map(str.isalpha, v)) for v in target.values):
            return None
        if target.values:
            worded = [self._encode(f"{target.name}: {value}") for value in target.values]
            usual = np.mean(worded, 0)
        else:
            worded, usual = [self._encode(definition_hint(target.entry))], self._usual()
        return DEFINITION_WEIGHT * np.array([self._direction(each, usual) for each in worded]).T

    def _usual(self) -> Floats:
        return np.asarray(np.mean([self._encode(definition_hint(e)) for e in BUILT_IN.factors], 0))

    def _direction(self, vector: Floats, usual: Floats) -> Floats:
        apart = (vector - usual) * self._scale
        return np.asarray(apart / (np.linalg.norm(apart) + 1e-9))


def _rests_on_examples(target: Target, labelled: Sequence[Labelled]) -> bool:
    """A site's factor that hardly any labelled post has yet."""
    own = target.entry is not None and target.layer is Layer.FACTORS
    return own and target.counts(labelled)[1] < FEWEST_EXAMPLES


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(6).tolist())
