"""Scores posts with a bundle. Needs neither torch nor a network."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import PurePath
from typing import Protocol, TypeVar

import numpy as np

from trident_core.decision.answer import RawScores, decide, features_of, spared_members
from trident_core.decision.heads import Features
from trident_core.decision.levels import Floats
from trident_core.domain.codebook import FACTOR_INDEX, Level
from trident_core.domain.labels import FAILURE, Prediction, Span
from trident_core.domain.posts import Post, Record
from trident_core.domain.text import Range
from trident_core.inference.bundle import Bundle
from trident_core.inference.members import Member, MemberView
from trident_core.inference.screening import why_partly_unread, why_unreadable
from trident_core.inference.views import PostViews

MAX_THREADS = 8
T = TypeVar("T")

log = logging.getLogger(__name__)


class AttemptJudge(Protocol):
    name: str

    def __call__(self, text: str) -> bool: ...


def model_id(bundle: Bundle, router: str | None) -> str:
    """What predictions are filed under: a router changes answers, so it counts."""
    return f"{bundle.id}+{PurePath(router).name}" if router else bundle.id


def final_check(post: Post, prediction: Prediction) -> Prediction:
    """Indicator claims that nothing was said, which needs every sentence read and understood."""
    if prediction.labels.level == Level.INDICATOR and (reason := why_partly_unread(post)):
        return Prediction(error=reason)
    return prediction


def _in_threads(
    work: Callable[[Post], T], posts: Iterable[Post], threads: int | None = None
) -> Iterator[T]:
    threads = threads or min(os.cpu_count() or 1, MAX_THREADS)
    waiting: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for post in posts:
            waiting.append(pool.submit(work, post))
            if len(waiting) > 8 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class Scorer:
    """Safe to call from several threads."""

    def __init__(
        self, bundle: Bundle, router: AttemptJudge | None = None, gpu: bool = False
    ) -> None:
        bundle.verify()
        self.id = model_id(bundle, router.name if router else None)
        self.base_id = bundle.base_id
        self._policy = bundle.manifest.policy
        self._neutral_identity = bundle.manifest.neutral_identity
        self._heads = bundle.heads
        self._encoder = bundle.manifest.encoder
        self._members = {
            spec.name: Member(spec, bundle.weights_folder, gpu) for spec in bundle.manifest.members
        }
        self._router = router

    def score(self, post: Post) -> Prediction:
        """Never raises for a post's sake: one that cannot be scored gets the reason."""
        return self.score_with_features(post)[0]

    def score_with_features(self, post: Post) -> tuple[Prediction, Features | None]:
        """The answer, and what a site's heads can learn from, if the model gives vectors."""
        try:
            if reason := why_unreadable(post.text):
                return Prediction(error=reason), None
            return self._score(post)
        except Exception as error:
            # An error's own words may quote the post.
            log.error("Scoring a post failed with %s", type(error).__name__)
            return Prediction(error=f"{FAILURE} ({type(error).__name__})."), None

    def score_all(self, posts: Iterable[Post], threads: int | None = None) -> Iterator[Record]:
        """Streams answers in the order of the posts."""

        def scored(post: Post) -> Record:
            return Record(post, prediction=self.score(post), model=self.id)

        return _in_threads(scored, posts, threads)

    def features_of_all(self, posts: Iterable[Post]) -> Iterator[Features | None]:
        return _in_threads(lambda post: self.score_with_features(post)[1], posts)

    def vector(self, text: str) -> Floats:
        """Of a definition or an example, which needs no answer."""
        assert self._encoder
        return MemberView(self._members[self._encoder], text).vector()

    def _raw_scores(self, post: Post, views: PostViews) -> RawScores:
        policy, router = self._policy, self._router

        def scores(spared: tuple[str, ...]) -> tuple[dict[str, Floats], dict[str, Floats]]:
            return (
                {n: views.neutral(n).level() for n in policy.level_weights if n not in spared},
                {n: views.neutral(n).timing() for n in policy.timing_weights if n not in spared},
            )

        spared = spared_members(*scores(policy.spared_when_calm), policy)
        levels, timings = scores(spared)
        factors = {name: views.as_written(name).factors() for name in policy.pool}
        if not all(
            np.isfinite(s).all() for each in (levels, timings, factors) for s in each.values()
        ):
            raise FloatingPointError  # the maximum of NaNs would read as Indicator
        raw = RawScores(
            levels,
            factors,
            lambda name, level: views.as_written(name).word_scores(level),
            (lambda: router(post.text)) if router else None,
            timings,
        )
        if self._encoder is None:
            return raw
        written, neutral = views.as_written(self._encoder), views.neutral(self._encoder)
        return replace(raw, vectors=(written.vector(), neutral.vector()))

    def _score(self, post: Post) -> tuple[Prediction, Features | None]:
        views = PostViews(self._members, post, self._neutral_identity)
        scores = self._raw_scores(post, views)
        prediction = decide(post.text, scores, self._policy, self._heads)
        shown = {
            name: (Span.of(post.text, *self._sentence_for(name, views)),)
            for name in prediction.labels.factors or ()
        }
        labels = replace(prediction.labels, factor_evidence=shown)
        features = features_of(post.text, scores, self._policy) if self._encoder else None
        return final_check(post, replace(prediction, labels=labels)), features

    def _sentence_for(self, factor: str, views: PostViews) -> Range:
        if factor in FACTOR_INDEX:
            pointer = views.as_written(next(iter(self._policy.pool)))
            return pointer.factor_sentence(FACTOR_INDEX[factor])
        assert self._encoder
        view = views.as_written(self._encoder)
        head = next(each for each in self._heads if each.name == factor)
        return head.best_sentence(view.sentence_rows, view.sentences)
