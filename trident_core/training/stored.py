"""Members' raw scores on held-out posts, kept so that calibration and ablation never retrain."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from trident_core.decision.answer import RawScores, decide
from trident_core.decision.levels import Floats
from trident_core.decision.policy import Policy
from trident_core.domain.codebook import Level
from trident_core.domain.files import replacing
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Post, Record
from trident_core.inference.scorer import Scorer
from trident_core.metrics.tally import Answer


@dataclass(frozen=True)
class Scored:
    """A labelled post with every member's scores. `words` is by tagger, level and model."""

    record: Record
    levels: dict[str, Floats] = field(default_factory=dict)
    factors: dict[str, Floats] = field(default_factory=dict)
    words: dict[str, Floats] = field(default_factory=dict)
    timings: dict[str, Floats] = field(default_factory=dict)

    def predict(self, policy: Policy, attempt: Callable[[], bool] | None = None) -> Prediction:
        readings = RawScores(
            self.levels,
            self.factors,
            lambda name, level: list(self.words[name][level - 1]),
            attempt,
            self.timings,
        )
        return decide(self.record.post.text, readings, policy)


def read_post(scorer: Scorer, policy: Policy, record: Record) -> Scored:
    readings = scorer.read(record.post)
    words = {
        name: np.array([readings.word_scores(name, level) for level in list(Level)[1:]])
        for name in policy.taggers
    }
    return Scored(
        record, dict(readings.levels), dict(readings.factors), words, dict(readings.timings)
    )


def gold_answers(posts: Sequence[Scored]) -> dict[str, Answer]:
    return {each.record.post.id: Answer.of(each.record) for each in posts}


def predicted_answers(
    posts: Sequence[Scored], policy: Policy, attempts: frozenset[str] = frozenset()
) -> dict[str, Answer]:
    """`attempts` are the ids of the posts that the router called attempts."""
    answers = {}
    for each in posts:
        post = each.record.post
        prediction = each.predict(policy, (lambda: True) if post.id in attempts else None)
        answers[post.id] = Answer.of_prediction(prediction, post.group)
    return answers


def load_scores(path: Path) -> list[Scored]:
    def arrays(source: dict[str, Any]) -> dict[str, Floats]:
        return {name: np.array(value) for name, value in source.items()}

    return [
        Scored(
            Record(Post(**row["post"]), Labels.from_json(row["labels"])),
            *(arrays(row.get(part, {})) for part in ("levels", "factors", "words", "timings")),
        )
        for row in json.loads(path.read_bytes())
    ]


def cached_scores(
    path: Path, records: Sequence[Record], read: Callable[[Record], Scored]
) -> list[Scored]:
    if not path.exists():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            rows = [
                {
                    "post": {
                        n: getattr(each.record.post, n) for n in ("id", "text", "author", "extra")
                    },
                    "labels": each.record.labels.to_json(),
                    "levels": each.levels,
                    "factors": each.factors,
                    "words": each.words,
                    "timings": each.timings,
                }
                for each in pool.map(read, records)
            ]
        with replacing(path) as draft:
            draft.write_text(json.dumps(rows, default=np.ndarray.tolist))
    return load_scores(path)
