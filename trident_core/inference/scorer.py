"""Scores posts with a bundle. Needs neither torch nor a network."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import PurePath
from typing import Protocol

import numpy as np

from trident_core.decision.answer import RawScores, decide, spared_members
from trident_core.decision.levels import Floats
from trident_core.domain.codebook import FACTOR_INDEX, Level
from trident_core.domain.errors import BundleError
from trident_core.domain.labels import FAILURE, Prediction, Span
from trident_core.domain.posts import Post, Record
from trident_core.domain.text import Range
from trident_core.inference.bundle import Bundle
from trident_core.inference.members import Member, MemberView
from trident_core.inference.screening import why_partly_unread, why_unreadable
from trident_core.inference.views import PostViews

MAX_THREADS = 8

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


class Scorer:
    """Safe to call from several threads."""

    def __init__(
        self, bundle: Bundle, router: AttemptJudge | None = None, gpu: bool = False
    ) -> None:
        bundle.verify()
        self.id = model_id(bundle, router.name if router else None)
        self._policy = bundle.manifest.policy
        self._neutral_identity = bundle.manifest.neutral_identity
        self._members = {
            spec.name: Member(spec, bundle.folder, gpu) for spec in bundle.manifest.members
        }
        self._router = router

    def score(self, post: Post) -> Prediction:
        """Never raises for a post's sake: one that cannot be scored gets the reason."""
        try:
            if reason := why_unreadable(post.text):
                return Prediction(error=reason)
            return final_check(post, self._score(post))
        except Exception as error:
            # An error's own words may quote the post.
            log.error("Scoring a post failed with %s", type(error).__name__)
            return Prediction(error=f"{FAILURE} ({type(error).__name__}).")

    def score_all(self, posts: Iterable[Post], threads: int | None = None) -> Iterator[Record]:
        """Streams answers in the order of the posts."""
        threads = threads or min(os.cpu_count() or 1, MAX_THREADS)

        def scored(post: Post) -> Record:
            return Record(post, prediction=self.score(post), model=self.id)

        waiting: deque[Future[Record]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for post in posts:
                waiting.append(pool.submit(scored, post))
                if len(waiting) > 8 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def sentence_vectors(self, text: str) -> tuple[list[Range], Floats]:
        """A post's sentences, and a vector for each, for heads that a site fits itself."""
        for member in self._members.values():
            if member.spec.vector_layer is not None:
                reading = MemberView(member, text)
                return reading.sentences, reading.sentence_vectors()
        raise BundleError("This model gives no sentence vectors.")

    def _readings(self, post: Post, views: PostViews) -> RawScores:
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
        return RawScores(
            levels,
            factors,
            lambda name, level: views.as_written(name).word_scores(level),
            (lambda: router(post.text)) if router else None,
            timings,
        )

    def _score(self, post: Post) -> Prediction:
        views = PostViews(self._members, post, self._neutral_identity)
        prediction = decide(post.text, self._readings(post, views), self._policy)
        pointer = views.as_written(next(iter(self._policy.pool)))
        shown = {
            name: (Span.of(post.text, *pointer.factor_sentence(FACTOR_INDEX[name])),)
            for name in prediction.labels.factors or ()
        }
        return replace(prediction, labels=replace(prediction.labels, factor_evidence=shown))
