"""Scores posts with a bundle. Needs neither torch nor a network."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import PurePath
from typing import Protocol

import numpy as np

from trident_core.decision.answer import Readings, decide
from trident_core.domain.codebook import FACTOR_INDEX, Level
from trident_core.domain.labels import Prediction, Span
from trident_core.domain.posts import Post, Record
from trident_core.inference.bundle import Bundle
from trident_core.inference.identity import without_identity
from trident_core.inference.members import Member, Reading
from trident_core.inference.screening import PARTLY_FOREIGN, has_foreign_sentence, why_unreadable

Views = Callable[[str], Reading]
MAX_THREADS = 8

log = logging.getLogger(__name__)


class AttemptJudge(Protocol):
    name: str

    def __call__(self, text: str) -> bool: ...


def model_id(bundle: Bundle, router: str | None) -> str:
    """What predictions are filed under: a router changes answers, so it counts."""
    return f"{bundle.id}+{PurePath(router).name}" if router else bundle.id


def final_check(text: str, prediction: Prediction) -> Prediction:
    """Indicator claims that nothing was said, which needs every sentence understood."""
    if prediction.labels.level == Level.INDICATOR and has_foreign_sentence(text):
        return Prediction(error=PARTLY_FOREIGN)
    return prediction


class Scorer:
    """Safe to call from several threads."""

    def __init__(self, bundle: Bundle, router: AttemptJudge | None = None) -> None:
        bundle.verify()
        self.id = model_id(bundle, router.name if router else None)
        self._policy = bundle.manifest.policy
        self._neutral_identity = bundle.manifest.neutral_identity
        self._members = {spec.name: Member(spec, bundle.folder) for spec in bundle.manifest.members}
        self._router = router

    def score(self, post: Post) -> Prediction:
        """Never raises for a post's sake: one that cannot be scored gets the reason."""
        try:
            if reason := why_unreadable(post.text):
                return Prediction(error=reason)
            return final_check(post.text, self._score(post))
        except Exception as error:
            # An error's own words may quote the post.
            log.error("Scoring a post failed with %s", type(error).__name__)
            return Prediction(error=f"The model failed on this post ({type(error).__name__}).")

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

    def read(self, post: Post) -> Readings:
        """The members' raw scores, from which calibration and ablation work."""
        return self._readings(post, self._views(post.text, post.position))

    def _views(self, text: str, position: int | None) -> Views:
        """Builds a member's reading when it is first asked for."""

        @cache
        def whole(name: str) -> Reading:
            return Reading(self._members[name], text, position)

        def view(name: str) -> Reading:
            member = self._members[name]
            if not member.spec.digest_words:
                return whole(name)
            specs = (each.spec for each in self._members.values())
            guide = next(s.name for s in specs if s.kind == "three_head" and not s.digest_words)
            return Reading(
                member, whole(guide).telling_sentences(member.spec.digest_words), position
            )

        return view

    def _readings(self, post: Post, view: Views) -> Readings:
        neutral = without_identity(post.text) if self._neutral_identity else post.text
        level_view = view if neutral == post.text else self._views(neutral, post.position)
        router = self._router
        readings = Readings(
            {name: level_view(name).level() for name in self._policy.level_weights},
            {name: view(name).factors() for name in self._policy.pool},
            lambda name, level: view(name).word_scores(level),
            (lambda: router(post.text)) if router else None,
        )
        if not all(
            np.isfinite(s).all() for s in (*readings.levels.values(), *readings.factors.values())
        ):
            raise FloatingPointError  # the maximum of NaNs would read as Indicator
        return readings

    def _score(self, post: Post) -> Prediction:
        view = self._views(post.text, post.position)
        prediction = decide(post.text, self._readings(post, view), self._policy)
        pointer = view(next(iter(self._policy.pool)))
        shown = {
            name: (Span.of(post.text, *pointer.factor_sentence(FACTOR_INDEX[name])),)
            for name in prediction.labels.factors or ()
        }
        return replace(prediction, labels=replace(prediction.labels, factor_evidence=shown))
