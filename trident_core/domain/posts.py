"""Posts, and the records in which they travel between files, projects and training."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from trident_core.domain.annotations import Annotation
from trident_core.domain.followups import Action
from trident_core.domain.history import Edit
from trident_core.domain.labels import Labels, Prediction

MAX_POST_CHARACTERS = 200_000
VERSION_MARK = "~v"
_VERSION = re.compile(f"(.+){VERSION_MARK}[0-9a-f]{{8}}", re.DOTALL)


def first_id(post_id: str) -> str:
    """The id of the post of which this one is an edited version, or else its own."""
    return match[1] if (match := _VERSION.fullmatch(post_id)) else post_id


def now() -> datetime:
    return datetime.now(UTC)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Post:
    """A text that never changes. `position` is its place in its author's sequence."""

    id: str
    text: str = field(repr=False)
    author: str | None = None
    time: datetime | None = None
    position: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def data_set(self) -> str:
        """Where a training post came from: its file's `source` column, if there is one."""
        return str(self.extra.get("source", ""))

    @property
    def group(self) -> str:
        """The unit of splitting and resampling: a post with no author stands alone."""
        return f"author:{self.author}" if self.author else f"post:{self.id}"


@dataclass(frozen=True, slots=True)
class Record:
    """A post with the file's own labels, a model's answer, and named raters' annotations.

    In an exported queue the first annotation is what stands, and the flags are the post's.
    """

    post: Post
    labels: Labels = field(default_factory=Labels)
    prediction: Prediction | None = None
    annotations: tuple[Annotation, ...] = ()
    model: str = ""
    actions: tuple[Action, ...] = ()
    undos: tuple[Edit, ...] = ()
    differing: bool = False
    raised: bool = False
    misread_time: datetime | None = None  # what a format-1 project would have stored as its time

    @property
    def answer(self) -> Labels:
        """The labels that the file stands for: its own, else a rater's, else the model's."""
        if self.labels.assessed:
            return self.labels
        if self.annotations:
            finished = (each.labels for each in self.annotations if not each.status.unfinished)
            assessed = (labels for labels in finished if labels.assessed)
            return next(assessed, self.labels)
        return self.prediction.labels if self.prediction else self.labels
