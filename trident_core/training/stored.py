"""Members' raw scores on held-out posts, kept so that calibration and ablation never retrain."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from trident_core.decision.answer import RawScores, decide
from trident_core.decision.levels import Floats
from trident_core.decision.policy import Policy
from trident_core.domain.files import replacing
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Post, Record
from trident_core.metrics.tally import Answer

PARTS = ("levels", "factors", "words", "timings")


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
            *(arrays(row.get(part, {})) for part in PARTS),
        )
        for row in json.loads(path.read_bytes())
    ]


def save_scores(path: Path, posts: Sequence[Scored]) -> None:
    rows = [
        {
            "post": {n: getattr(each.record.post, n) for n in ("id", "text", "author", "extra")},
            "labels": each.record.labels.to_json(),
            **{part: getattr(each, part) for part in PARTS},
        }
        for each in posts
    ]
    with replacing(path) as draft:
        draft.write_text(json.dumps(rows, default=np.ndarray.tolist))
